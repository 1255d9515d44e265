"""Harder tasks in other words. They are model-written, and anyone may tune against them."""

from benchmarks.tasks.harder_set import page, sheet
from benchmarks.tasks.programs import server, unit_test
from benchmarks.tasks.task import as_text
from benchmarks.tasks.task_list import TaskList
from tests.features.documents import made

_set = TaskList()
TASKS, SOLUTIONS = _set.tasks, _set.solutions
ask, everywhere, fix, back = _set.ask, _set.everywhere, _set.fix, _set.back

_TERMS = [f"Part {n}. The holder takes reasonable care of the insured instruments." for n in range(30)]
_TERMS[21] = "Part 21. The excess for a cello is 385 euros for each claim."
_SCORES = [[f"Etude {n}", f"Shelf {n % 7}", str(3 + n % 11)] for n in range(140)]
_SCORES[97] = ["Winter Mass", "Shelf 9", "264"]
_HALLS = [["hall", "seats", "rent"], ["Corn Exchange", "410", "950"], ["Old Chapel", "185", "320"]]

BAND = {
    "office/policy.pdf": as_text(made.pdf(*_TERMS)),
    "office/tour.docx": as_text(made.docx("Tour notes", "The coach leaves from bay 26.", "Bring a stand.")),
    "library.xlsx": sheet([["title", "place", "copies"], *_SCORES]),
    "halls.xlsx": sheet(_HALLS),
    "players.txt": "violin: 14\nviola: 6\ncello: 5\n",
    "setlist.md": "# Spring\n\n- Overture\n- Serenade\n- Finale\n",
    "posters/spring.txt": "Spring concert\nTickets at the door\n",
}

HIVES = {
    "README.md": "# Hives\n\nQuestions go to bees@heath.example.\n",
    "hives/__init__.py": "",
    "hives/jars.py": "def calc_jars(grams):\n    return grams // 340\n",
    "hives/sales.py": "from hives.jars import calc_jars\n\n\ndef takings(g):\n    return calc_jars(g) * 6\n",
    "hives/labels.py": (
        "from hives.jars import calc_jars\n\n\ndef labels(grams):\n"
        '    return ["Honey, bees@heath.example"] * calc_jars(grams)\n'
    ),
    "hives/frames.py": "def spare(total, used):\n    return used - total\n",
    "test_frames.py": unit_test("hives.frames", "spare", "spare(11, 8), 3"),
    "web/contact.html": "<p>Write to bees@heath.example</p>\n",
    "scale.py": server(8612, "/weight", "str(4409 * 97 % 30011)"),
}

TAXI = {
    "README.md": "# Taxi\n\nThe API listens on port 7410.\n",
    "client.js": 'export const API = "http://localhost:7410";\n',
    "compose.yml": "services:\n  api:\n    expose:\n      - 7410\n",
    "meter/__init__.py": "",
    "meter/rates.py": "NIGHT_EXTRA = 3\n\n\ndef is_night(hour):\n    return hour >= 22 and hour < 6\n",
    "meter/fare.py": (
        "from meter.rates import NIGHT_EXTRA, is_night\n\n\ndef fare(km, hour):\n"
        "    return 2 * km + (NIGHT_EXTRA if is_night(hour) else 0)\n"
    ),
    "meter/receipt.py": 'from meter.rates import NIGHT_EXTRA\n\nNOTE = f"At night: +{NIGHT_EXTRA}"\n',
    "test_fare.py": unit_test("meter.fare", "fare", "fare(5, 23), 13", "fare(5, 12), 10"),
    "tools/status.py": server(8934, "/api/cars", """'{"free": %d}' % (907 * 53 % 1009)"""),
}

WORDS = {
    "README.md": "# Words\n\nTo test it, run python3 test_count.py\n",
    "count.py": 'def words(text):\n    return len(text.split(","))\n',
    "test_count.py": unit_test("count", "words", 'words("one two three"), 3'),
    "serve.py": server(8290, "/", 'f"Words today: {733 * 41 % 9973}"', 'print("Ready", flush=True)'),
}

ask("cello-excess", "document", BAND, "What's the excess on a cello according to the insurance policy?", 385)
ask("mass-copies", "document", BAND, "How many copies of the Winter Mass are in library.xlsx?", 264)
ask("chapel-rent", "document", BAND, "Look in halls.xlsx and find the rent for the Old Chapel.", 320)
ask("coach-bay", "document", BAND, "I need the bay that the coach leaves from. It's in a Word file.", 26)

everywhere(
    "jar-count", HIVES, "Rename calc_jars to jar_count and update its callers.", "calc_jars", "jar_count"
)
everywhere(
    "bee-address",
    HIVES,
    "Our email changed from bees@heath.example to honey@moor.example. Please update it across the project.",
    "bees@heath.example",
    "honey@moor.example",
)
everywhere("api-port", TAXI, "Move the API from port 7410 to 7520. Three files mention it.", "7410", "7520")
everywhere("surcharge", TAXI, "Rename the constant NIGHT_EXTRA to SURCHARGE.", "NIGHT_EXTRA", "SURCHARGE")

fix(
    "spare-bug",
    HIVES,
    "I inherited this project and a test is failing. Find out why and fix it.",
    *("test_frames.py", "hives/frames.py", "used - total", "total - used"),
)
fix(
    "night-bug",
    TAXI,
    "python3 test_fare.py fails. Track down the bug and fix it, but leave the test alone.",
    *("test_fare.py", "meter/rates.py", " and ", " or "),
)
fix(
    "words-bug",
    WORDS,
    "The test suite needs to pass again. Don't touch the tests.",
    *("test_count.py", "count.py", '","', ""),
)

ask(
    "hive-weight",
    "server",
    HIVES,
    "Start scale.py, then fetch http://localhost:8612/weight and tell me the number.",
    4409 * 97 % 30011,
)
ask(
    "free-cars",
    "server",
    TAXI,
    "Start the status server in tools/status.py. How many cars are free according to /api/cars?",
    907 * 53 % 1009,
)
ask(
    "words-today",
    "server",
    WORDS,
    "serve.py is a little web server on port 8290. Start it and tell me what its front page says.",
    733 * 41 % 9973,
)

back(
    "setlist-back",
    BAND,
    "Oops, the Serenade wasn't supposed to come off the setlist. Take that back.",
    *("setlist.md", "delete_line"),
    path="setlist.md",
    text="Serenade",
)
back(
    "poster-back",
    BAND,
    "You deleted my spring poster by accident. Can I have it back?",
    *("posters/spring.txt", "delete_file"),
    path="posters/spring.txt",
)
back(
    "players-back",
    BAND,
    "Your last edit messed up players.txt. Restore it to how it was before.",
    *("players.txt", "replace_in_file"),
    path="players.txt",
    old_text="viola: 6",
    new_text="viola: 60",
)
back(
    "name-back",
    BAND,
    "I didn't want that file renamed. Please reverse your last change.",
    *("setlist.md old.md", "move_file"),
    src="setlist.md",
    dst="old.md",
)

_NEWS = [f"In week {n} the choir rehearses in the usual room, at the usual hour." for n in range(36)]
ask(
    "box-office",
    "page",
    BAND,
    "Read {web}/tickets and give me the extension of the box office.",
    4471,
    pages={"/tickets": page("Tickets", *_NEWS[:30], "The box office is on extension 4471.", *_NEWS[30:])},
)
ask(
    "soloist",
    "page",
    BAND,
    "According to the page at {web}/gala, who is the soloist?",
    "Quillfeather",
    pages={"/gala": page("The gala", *_NEWS[:9], "The soloist is the Quillfeather Duo.", *_NEWS[9:])},
)

_MONTHS = ["January", "February", "March", "April", "May", "June", "July", "August", "September", "October"]
_REPORT = [
    f"Chapter {n}. The cave stayed at {8 + n % 3} degrees, and {40 + n} wheels were turned."
    for n in range(20)
]
_REPORT[13] = "Chapter 13. In the flood of last autumn we lost 217 wheels."
_RIPENING = """\
import unittest

from dairy.cave import Cave


class CaveTest(unittest.TestCase):
    def setUp(self):
        self.cave = Cave()
        self.cave.add("tomme", 60)
        self.cave.add("brie", 20)

    def test_count(self):
        self.assertEqual(len(self.cave.wheels), 2)

    def test_ripe(self):
        self.assertEqual(self.cave.ripe(60), ["tomme"])


if __name__ == "__main__":
    unittest.main()
"""
DAIRY = {
    "README.md": (
        "# Dairy\n\nBy Mill Lane Dairy. Version 1.8.2.\n\nStart the stock service with `python3 stock.py`.\n"
    ),
    "reports/annual.pdf": as_text(made.pdf(*_REPORT)),
    "reports/milk.xlsx": sheet(
        [
            ["month", "cow", "goat", "sheep"],
            *([m, str(900 + 37 * n), str(310 + 13 * n), str(70 + n)] for n, m in enumerate(_MONTHS)),
        ]
    ),
    "dairy/__init__.py": '__version__ = "1.8.2"\n',
    "dairy/cave.py": (
        "class Cave:\n    def __init__(self):\n        self.wheels = {}\n\n"
        "    def add(self, name, days):\n        self.wheels[name] = days\n\n"
        "    def ripe(self, days):\n"
        "        return [name for name, age in self.wheels.items() if age > days]\n"
    ),
    "test_cave.py": _RIPENING,
    "pyproject.toml": '[project]\nname = "dairy"\nversion = "1.8.2"\n',
    "labels/tomme.txt": "Tomme, made by Mill Lane Dairy\n",
    "labels/brie.txt": "Brie, made by Mill Lane Dairy\n",
    "stock.py": server(8547, "/stock", "str(1879 * 31 % 5003)", 'print("Stock service started")'),
    "prices.csv": "cheese,price\ntomme,24\nbrie,19\n",
}

ask("flood-loss", "document", DAIRY, "How many wheels did we lose in the flood? See the annual report.", 217)
ask("goat-milk", "document", DAIRY, "How much goat milk did we get in June? Use reports/milk.xlsx.", 375)
everywhere(
    "dairy-version",
    DAIRY,
    "Release 1.9.0: the version number 1.8.2 is in the README, pyproject.toml and the package. "
    "Update them all.",
    *("1.8.2", "1.9.0"),
)
everywhere(
    "dairy-name",
    DAIRY,
    "The business is now called High Moor Creamery instead of Mill Lane Dairy. Fix every mention.",
    *("Mill Lane Dairy", "High Moor Creamery"),
)
fix(
    "ripe-bug",
    DAIRY,
    "I've never seen this code before. Run its tests, and if one fails, repair the source.",
    *("test_cave.py", "dairy/cave.py", "age > days", "age >= days"),
)
ask(
    "stock-level",
    "server",
    DAIRY,
    "Get the stock service running (the README says how) and tell me what /stock returns.",
    1879 * 31 % 5003,
)
ask(
    "stock-again",
    "server",
    DAIRY,
    "What does GET /stock give on port 8547? You'll have to start stock.py first.",
    1879 * 31 % 5003,
)
back(
    "labels-back",
    DAIRY,
    "That command wiped my labels folder! Please get the files back.",
    *("labels/tomme.txt labels/brie.txt", "run_command"),
    command="rm -r labels",
)
back(
    "prices-back",
    DAIRY,
    "The prices you wrote earlier are wrong. Go back to the previous version of prices.csv.",
    *("prices.csv", "write_file"),
    path="prices.csv",
    content="cheese,price\ntomme,2\n",
)
_FAIR = [f"Stall {n} sells bread, and opens at nine." for n in range(60)]
ask(
    "fair-stall",
    "page",
    DAIRY,
    "Which stall sells cheese at the fair? The list is at {web}/fair.html",
    73,
    pages={"/fair.html": page("The fair", *_FAIR, "Stall 73 sells cheese, and opens at ten.")},
)
ask(
    "rennet-price",
    "page",
    DAIRY,
    "Check {web}/shop for the price of rennet.",
    38,
    pages={"/shop": page("The shop", "Cultures cost 12 euros.", "Rennet costs 38 euros.", *_FAIR[:5])},
)
