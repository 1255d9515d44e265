"""More of the harder tasks, on other projects. They are model-written, and anyone may tune against them."""

from benchmarks.tasks.harder_set import page, sheet
from benchmarks.tasks.programs import server, unit_test
from benchmarks.tasks.task import as_text
from benchmarks.tasks.task_list import TaskList
from tests.features.documents import made

_set = TaskList()
TASKS, SOLUTIONS = _set.tasks, _set.solutions


_MANUAL = [f"Section {n}. Wipe the housing with a dry cloth, and keep the vents clear." for n in range(24)]
_MANUAL[17] = "Section 17. Replace the filter after 730 hours of use."
_MEMBERS = [[f"Member {n}", str(100 + n), str(30 + n % 9)] for n in range(120)]
_MEMBERS[83] = ["Ottoline", "608", "35"]

CLUB = {
    "papers/dehumidifier.pdf": as_text(made.pdf(*_MANUAL)),
    "papers/minutes.docx": as_text(
        made.docx("Minutes of the spring meeting", "The roof fund stands at 9,174 pounds.", "Tea followed.")
    ),
    "members.xlsx": sheet([["name", "locker", "fee"], *_MEMBERS]),
    "rota.txt": "Monday: boats\nWednesday: bar\nSaturday: slipway\n",
    "fees.ini": "[fees]\nadult = 85\njunior = 30\n",
    "races/results.csv": "race,winner\nspring,Curlew\nsummer,Petrel\n",
}

KILN = {
    "README.md": "# Kiln log\n\nMade for Ashdown Pottery.\n",
    "kiln/__init__.py": "",
    "kiln/ramp.py": "MAX_TEMP = 1260\n\n\ndef hours(start, end, rate):\n    return (end + start) / rate\n",
    "kiln/alarm.py": "from kiln.ramp import MAX_TEMP\n\n\ndef too_hot(temp):\n    return temp > MAX_TEMP\n",
    "kiln/report.py": (
        'from kiln.ramp import MAX_TEMP\n\n\ndef header():\n    return f"Ashdown Pottery, up to {MAX_TEMP}"\n'
    ),
    "site/index.html": "<h1>Ashdown Pottery</h1>\n<p>Firings every week.</p>\n",
    "test_ramp.py": unit_test("kiln.ramp", "hours", "hours(200, 800, 100), 6"),
    "dashboard.py": server(8455, "/", 'f"Firings: {6151 * 389 % 70001}"', 'print("Serving on port 8455")'),
}

LIBRARY = {
    "loans.py": "def late_fee(days):\n    return min(days, 0) * 20\n",
    "shelf.py": "def newest(years):\n    return sorted(years)[0]\n",
    "test_loans.py": unit_test("loans", "late_fee", "late_fee(3), 60", "late_fee(-2), 0"),
    "test_shelf.py": unit_test("shelf", "newest", "newest([1999, 2021, 2004]), 2021"),
    "api.py": server(8377, "/count", "str(3571 * 211 % 50021)"),
    "deploy.yml": "database: db-old.internal\nworkers: 2\n",
    "backup.sh": "pg_dump -h db-old.internal loans > loans.sql\n",
    "docs/setup.md": "# Setup\n\nThe database runs on db-old.internal.\n",
}

SLUGS = {
    "README.md": "# Slugs\n\nTurns titles into addresses.\n",
    "slugs/__init__.py": "",
    "slugs/make.py": 'def slug(title):\n    return "-".join(title.upper().split())\n',
    "test_make.py": unit_test("slugs.make", "slug", 'slug("Low Tide"), "low-tide"'),
}

ask = _set.ask
ask("filter-hours", "document", CLUB, "When does the dehumidifier's manual say to change the filter?", 730)
ask("roof-fund", "document", CLUB, "What did the minutes say is in the roof fund?", 9174)
ask(
    "member-locker",
    "document",
    CLUB,
    "Which locker does Ottoline have? It's in the members spreadsheet.",
    608,
)

_set.everywhere(
    "pottery-name",
    KILN,
    "We're no longer Ashdown Pottery, we're Weald Ceramics. Change it wherever it appears.",
    "Ashdown Pottery",
    "Weald Ceramics",
)
_set.everywhere(
    "peak-temp", KILN, "MAX_TEMP should be called PEAK_TEMP in all the code.", "MAX_TEMP", "PEAK_TEMP"
)
_set.everywhere(
    "database-host",
    LIBRARY,
    "Replace db-old.internal with db-new.internal in every file that mentions it.",
    "db-old.internal",
    "db-new.internal",
)

_set.fix(
    "ramp-bug",
    KILN,
    "test_ramp.py is red and I don't know this code. Make it pass.",
    "test_ramp.py",
    "kiln/ramp.py",
    "end + start",
    "end - start",
)
_set.fix(
    "fee-bug",
    LIBRARY,
    "Run test_loans.py and fix the bug it shows.",
    "test_loans.py",
    "loans.py",
    "min",
    "max",
)
_set.fix(
    "shelf-bug",
    LIBRARY,
    "Something is broken: test_shelf.py fails. The test is right, so repair the code.",
    "test_shelf.py",
    "shelf.py",
    "[0]",
    "[-1]",
)
_set.fix(
    "slug-bug",
    SLUGS,
    "The tests here fail. Can you sort it out?",
    "test_make.py",
    "slugs/make.py",
    "upper",
    "lower",
)

ask(
    "firings",
    "server",
    KILN,
    "Bring up dashboard.py and tell me how many firings it shows.",
    6151 * 389 % 70001,
)
ask(
    "loan-count",
    "server",
    LIBRARY,
    "Run api.py in the background and query /count on it. What number comes back?",
    3571 * 211 % 50021,
)

_set.back(
    "rota-back",
    CLUB,
    "You overwrote the rota! I need the old one.",
    "rota.txt",
    "write_file",
    path="rota.txt",
    content="x\n",
)
_set.back(
    "fee-back",
    CLUB,
    "That change to fees.ini was a mistake, revert it please.",
    "fees.ini",
    "replace_in_file",
    path="fees.ini",
    old_text="85",
    new_text="58",
)
_set.back(
    "results-back",
    CLUB,
    "results.csv is gone, and I never wanted it deleted. Restore it.",
    "races/results.csv",
    "delete_file",
    path="races/results.csv",
)

_TIDES = [f"On day {n} the water is calm, and the moorings can be reached by dinghy." for n in range(40)]
ask(
    "gate-code",
    "page",
    CLUB,
    "Have a look at {web}/harbour and tell me the code for the gate.",
    58213,
    pages={
        "/harbour": page("The harbour", *_TIDES[:25], "The gate opens with the code 58213.", *_TIDES[25:])
    },
)
ask(
    "entry-fee",
    "page",
    CLUB,
    "How much does it cost to enter the regatta? Details are on {web}/regatta",
    47,
    pages={"/regatta": page("The regatta", *_TIDES[:6], "Each boat pays an entry fee of 47 pounds.")},
)
