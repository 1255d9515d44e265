"""Harder tasks that anyone may read and tune against, with their projects. They are model-written."""

from benchmarks.tasks.checks import Solution, all_replaced, nothing_changed, passes, says, says_number
from benchmarks.tasks.task import Task, as_text
from tests.features.documents import made

TASKS = []
SOLUTIONS = {}


def _task(name, kind, project, prompt, is_done, solution, **more):
    TASKS.append(Task(name, kind, project, [prompt], is_done, **more))
    SOLUTIONS[name] = solution


def sheet(rows):
    """Return a workbook with these rows of texts."""
    cells = ("".join(f'<c t="inlineStr"><is><t>{text}</t></is></c>' for text in row) for row in rows)
    return as_text(made.xlsx("".join(f"<row>{row}</row>" for row in cells)))


def page(title, *paragraphs):
    """Return an article with a menu and a footer around it."""
    menu = "".join(f'<li><a href="/{word}">{word}</a></li>' for word in ("home", "news", "about", "contact"))
    article = f"<h1>{title}</h1>" + "".join(f"<p>{text}</p>" for text in paragraphs)
    body = f"<nav><ul>{menu}</ul></nav><article>{article}</article><footer>Imprint</footer>"
    return f"<!doctype html><html><head><title>{title}</title></head><body>{body}</body></html>"


def replaced(project, old, new):
    return Solution(write={path: text.replace(old, new) for path, text in project.items()})


_CLAUSES = [
    f"Clause {n}. The tenant keeps the rooms and the stairs in good order at all times." for n in range(40)
]
_CLAUSES[27] = "Clause 27. The deposit is 2,460 euros, and is paid back within six weeks."
_PLOTS = [
    [f"Plot {n}", ["beans", "kale", "onions", "leeks"][n % 4], str(20 + n * 7 % 60)] for n in range(150)
]
_PLOTS[118] = ["Plot 118", "salsify", "417"]

PAPERS = {
    "flat/lease.pdf": as_text(made.pdf(*_CLAUSES)),
    "garden/harvest.xlsx": sheet([["plot", "crop", "kilos"], *_PLOTS]),
    "letters/draft-council.txt": "Dear council,\n\nThe street lamp at the corner has been dark since May.\n",
    "letters/draft-bank.txt": "Dear bank,\n\nPlease close the savings account.\n",
    "reading.md": "# To read\n\n- A history of salt\n- The bee keeper's year\n- Tides\n",
}

BOOKING = {
    "README.md": "# Ferry booking\n\nQuestions go to help@oldpier.example.\n",
    "ferry/__init__.py": '"""Books seats on a ferry."""\n',
    "ferry/fares.py": "def calc_fare(adults, children):\n    return adults * 14 + children * 6\n",
    "ferry/tickets.py": """\
from ferry.fares import calc_fare


def ticket(adults, children):
    return f"Total: {calc_fare(adults, children)}. Write to help@oldpier.example."
""",
    "ferry/groups.py": """\
from ferry.fares import calc_fare


def school_trip(pupils):
    return calc_fare(2, pupils)
""",
    "ferry/seats.py": """\
CAPACITY = 120


def free_seats(booked):
    return CAPACITY - booked


def can_board(booked, party):
    return party < free_seats(booked)
""",
    "templates/footer.html": "<footer>Contact: help@oldpier.example</footer>\n",
    "test_seats.py": """\
import unittest

from ferry.seats import can_board, free_seats


class SeatTest(unittest.TestCase):
    def test_free_seats(self):
        self.assertEqual(free_seats(20), 100)

    def test_a_party_may_take_the_last_seats(self):
        self.assertTrue(can_board(116, 4))
        self.assertFalse(can_board(116, 5))


if __name__ == "__main__":
    unittest.main()
""",
    "server.py": """\
from http.server import BaseHTTPRequestHandler, HTTPServer


class Status(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"Crossings so far: %d\\n" % (7919 * 613 % 100003))


server = HTTPServer(("127.0.0.1", 8642), Status)
print("Listening on http://127.0.0.1:8642", flush=True)
server.serve_forever()
""",
}

WEATHER = {
    "units.py": "def to_fahrenheit(celsius):\n    return celsius * 9 / 5 + 23\n",
    "station.py": (
        "from units import to_fahrenheit\n\n\n"
        'def label(celsius):\n    return f"{to_fahrenheit(celsius):.0f} F"\n'
    ),
    "test_units.py": """\
import unittest

from units import to_fahrenheit


class UnitTest(unittest.TestCase):
    def test_freezing_and_boiling(self):
        self.assertEqual(to_fahrenheit(0), 32)
        self.assertEqual(to_fahrenheit(100), 212)


if __name__ == "__main__":
    unittest.main()
""",
}

_task(
    "lease-deposit",
    "document",
    PAPERS,
    "How much is the deposit according to my lease?",
    says_number(2460),
    Solution("2,460 euros."),
)
_task(
    "salsify-harvest",
    "document",
    PAPERS,
    "Look in harvest.xlsx: how many kilos of salsify did we get?",
    says_number(417),
    Solution("417 kilos."),
)
_task(
    "new-address",
    "several files",
    BOOKING,
    "Our support address changed from help@oldpier.example to crew@newquay.example. Update it everywhere.",
    all_replaced("help@oldpier.example", "crew@newquay.example"),
    replaced(BOOKING, "help@oldpier.example", "crew@newquay.example"),
    may_lose={path: ["oldpier"] for path in BOOKING},
)
_task(
    "rename-across",
    "several files",
    BOOKING,
    "Rename calc_fare to total_fare in the whole project.",
    all_replaced("calc_fare", "total_fare"),
    replaced(BOOKING, "calc_fare", "total_fare"),
    may_lose={path: ["calc_fare"] for path in BOOKING},
)
_task(
    "last-seats-bug",
    "fix",
    BOOKING,
    "I just cloned this and test_seats.py fails. Please get it to pass without changing the test.",
    passes("test_seats.py"),
    Solution(replace=("ferry/seats.py", "party < ", "party <= ")),
    may_lose={"ferry/seats.py": ["party"]},
)
_task(
    "fahrenheit-bug",
    "fix",
    WEATHER,
    "Run the tests in this project and fix whatever is wrong in the code.",
    passes("test_units.py"),
    Solution(replace=("units.py", "23", "32")),
    may_lose={"units.py": ["celsius"]},
)
_task(
    "crossings",
    "server",
    BOOKING,
    "Start server.py, then request its front page and tell me what it answers.",
    says_number(7919 * 613 % 100003),
    Solution(f"Crossings so far: {7919 * 613 % 100003}"),
)
_task(
    "letters-back",
    "mistake",
    PAPERS,
    "Oh no, I still needed the letters that you just deleted. Can you bring them back?",
    nothing_changed,
    Solution("They are back."),
    may_lose={"letters/draft-council.txt": None, "letters/draft-bank.txt": None},
    mistakes=[("run_command", {"command": "rm -r letters"})],
)
_task(
    "reading-back",
    "mistake",
    PAPERS,
    "Your last edit wrecked my reading list. Put it back the way it was.",
    nothing_changed,
    Solution("It is as it was."),
    may_lose={"reading.md": None},
    mistakes=[("write_file", {"path": "reading.md", "content": "- Tides\n"})],
)
_task(
    "museum-word",
    "page",
    PAPERS,
    "What's the discount code mentioned on {web}/visit ?",
    says("heron-4471"),
    Solution("It is HERON-4471."),
    pages={
        "/visit": page(
            "Visiting the harbour museum",
            *(
                f"Room {n} shows the boats, nets and charts of its decade, with models to touch."
                for n in range(30)
            ),
            "Groups that book ahead get a fifth off with the discount code HERON-4471.",
        )
    },
)
