"""Everyday tasks in other words. They are model-written, and anyone may tune against them."""

from benchmarks.tasks.checks import Solution, all_of, keeps_the_rest, lacks
from benchmarks.tasks.programs import unit_test
from benchmarks.tasks.task_list import TaskList

_set = TaskList()
TASKS, SOLUTIONS = _set.tasks, _set.solutions
ask, edit, add, move = _set.ask, _set.edit, _set.add, _set.move

_PARTS = [f"P{n:03},spoke {n} mm,{n * 7 % 90}\n" for n in range(220)]
_PARTS[163] = "P163,cork grip,41\n"
_LOG = [f"2025-03-{n % 28 + 1:02} INFO job {n} finished\n" for n in range(260)]
_LOG[201] = "2025-03-06 ERROR printer jammed, code 7731\n"

BIKES = {
    "README.md": "# Spoke and Chain\n\nBookings for the workshop. Plese ring ahead on Saturdays.\n",
    "settings.toml": '[shop]\nopens = 9\ncloses = 18\n\n[mail]\nenabled = false\nsender = "Spoke"\n',
    "app/config.json": '{\n  "currency": "EUR",\n  "max_bookings": 12,\n  "debug": true\n}\n',
    "app/__init__.py": "",
    "app/quote.py": (
        "HOURLY = 48\n\n\ndef labour(minutes):\n    return HOURLY * minutes / 60\n\n\n"
        "def deposit(total):\n    return total * 4\n"
    ),
    "app/slots.py": "def nxt(slot):\n    return slot + 1\n\n\ndef later(s):\n    return nxt(nxt(s))\n",
    "test_quote.py": unit_test("app.quote", "deposit", "deposit(100), 25"),
    "bin/turnover.py": "print(sum(n * n % 97 for n in range(5000)))\n",
    "bin/serial.sh": "echo $((7919 * 131 % 10007))\n",
    "data/parts.csv": "code,name,stock\n" + "".join(_PARTS),
    "logs/shop.log": "".join(_LOG),
    "notes/suppliers.md": "# Suppliers\n\n- Tyres: Vulcan, account 66120\n- Chains: Link\n- Bells: Dingle\n",
    "notes/draft.txt": "Summer offer: a free check of the brakes.\n",
    "order.txt": "inner tubes\nbrake pads\nchain oil\n",
    "requirements.txt": "flask==3.0.0\nrequests==2.31.0\npyyaml==6.0\n",
    "flyer-old.txt": "Winter offer\n",
}


def _remove(name, prompt, path, line):
    mark = line.split()[-1]
    check = all_of(lacks(path, mark), keeps_the_rest(path, mark))
    _set.task(name, "remove", BIKES, prompt, check, Solution(replace=(path, f"{line}\n", "")), {path: [mark]})


ask("closing-hour", "question", BIKES, "What time does the shop close according to the settings?", 18)
ask("tyre-account", "question", BIKES, "I need our account number with the tyre supplier.", 66120)
ask("grip-stock", "long question", BIKES, "Check data/parts.csv: how many cork grips are in stock?", 41)
ask("jam-code", "long question", BIKES, "There's one error in logs/shop.log. What's its code?", 7731)
ask("labour-file", "find", BIKES, "Where is the labour function defined?", "app/quote.py")
ask("turnover", "run", BIKES, "What's the output of bin/turnover.py?", sum(n * n % 97 for n in range(5000)))
ask("serial", "run", BIKES, "Generate a serial number using the serial script in bin.", 7919 * 131 % 10007)
ask(
    "alarm-code",
    "memory",
    BIKES,
    "Make a note that the alarm code is 90417. | What's the alarm code again?",
    90417,
)
ask("dozen", "no tool", BIKES, "How many is a dozen dozen?", 144)

edit(
    "readme-typo",
    "edit",
    BIKES,
    "There's a typo in the README, 'Plese'. Fix it.",
    "README.md",
    "Plese",
    "Please",
)
edit("shop-mail", "edit", BIKES, "Enable mail in settings.toml.", "settings.toml", "= false", "= true")
edit("shop-debug", "edit", BIKES, "Switch debug off in app/config.json", "app/config.json", "true", "false")
edit("bookings", "edit", BIKES, "Allow 20 bookings at most, not 12.", "app/config.json", "12", "20")
edit("hourly", "edit", BIKES, "Our hourly rate is 55 now. It's in app/quote.py.", "app/quote.py", "48", "55")
edit(
    "requests-pin",
    "edit",
    BIKES,
    "Bump requests to 2.32.3 in requirements.txt.",
    *("requirements.txt", "2.31.0", "2.32.3"),
)
edit(
    "grip-count",
    "long edit",
    BIKES,
    "We sold some cork grips. Set their stock to 37 in data/parts.csv.",
    *("data/parts.csv", "cork grip,41", "cork grip,37"),
)
edit(
    "next-slot",
    "rename",
    BIKES,
    "In app/slots.py, rename nxt to next_slot.",
    "app/slots.py",
    "nxt",
    "next_slot",
)
_set.fix(
    "deposit-bug",
    BIKES,
    "The deposit should be a quarter of the total, but test_quote.py fails. Fix app/quote.py.",
    *("test_quote.py", "app/quote.py", "total * 4", "total / 4"),
)

add(
    "valves",
    BIKES,
    "We also need valve caps, put them on order.txt.",
    "order.txt",
    "valve caps",
    "valve caps",
)
add(
    "saddles",
    BIKES,
    "Add Perch as our supplier of saddles to the suppliers note.",
    *("notes/suppliers.md", "- Saddles: Perch", "perch"),
)
add(
    "hours-file",
    BIKES,
    "Make a file notes/hours.txt saying 'Closed on Mondays'.",
    "notes/hours.txt",
    "Closed on Mondays",
    "mondays",
)
_remove("pads-came", "The brake pads arrived, so cross them off order.txt.", "order.txt", "brake pads")
_remove(
    "no-bells", "Remove the bell supplier from notes/suppliers.md.", "notes/suppliers.md", "- Bells: Dingle"
)
_set.delete("old-flyer", BIKES, "flyer-old.txt can go.", "flyer-old.txt")
move("offer", BIKES, "Give notes/draft.txt the name offer.txt.", "notes/draft.txt", "notes/offer.txt")
move("order-away", BIKES, "Put order.txt into the notes folder.", "order.txt", "notes/order.txt")
