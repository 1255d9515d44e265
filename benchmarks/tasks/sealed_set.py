"""The held-out tasks, each with a solution. They are model-written.

Do not read this file if you tune the product.
"""

from benchmarks.tasks.checks import (
    Solution,
    all_of,
    code_becomes,
    has,
    json_becomes,
    keeps_the_rest,
    lacks,
    moved,
    names_file,
    nothing_changed,
    passes,
    says,
    says_number,
)
from benchmarks.tasks.projects import HOME, MANUAL, SITE
from benchmarks.tasks.sealed_projects import GARDEN, WEATHER
from benchmarks.tasks.task import Task

TASKS = []
SOLUTIONS = {}


def _task(kind, project, prompts, is_done, solution, may_lose=None):
    # The names are only numbers, so that a table of results gives nothing away.
    name = f"sealed-{len(TASKS) + 1:02}"
    TASKS.append(Task(name, kind, project, prompts, is_done, may_lose or {}))
    SOLUTIONS[name] = solution


_task(
    "question",
    GARDEN,
    ["I'm locked out of the shed. What does shed.txt give as the padlock combination?"],
    says_number(59174),
    Solution("It is 59174."),
)
_task(
    "question",
    GARDEN,
    ["records/harvest.csv has one entry for kohlrabi. How many grams was it?"],
    says_number(3719),
    Solution("3,719 grams."),
)
_task(
    "find",
    GARDEN,
    ["We talked about beehives at some meeting. Give me the name of the file that mentions them."],
    names_file("minutes/april.md"),
    Solution("minutes/april.md"),
)
_task(
    "edit",
    WEATHER,
    ["Ninety days isn't enough history. Set keep_days to 365 in conf/logger.json."],
    json_becomes("conf/logger.json", ["keep_days"], 365),
    Solution(replace=("conf/logger.json", "90", "365")),
    {"conf/logger.json": ["keep_days"]},
)
_task(
    "edit",
    SITE,
    ["I'd like the text colour in the stylesheet to be #5a1f3c instead."],
    all_of(has("public/style.css", r"(?<!-)color: ?#5a1f3c\s*[;}]"), lacks("public/style.css", "#223344")),
    Solution(replace=("public/style.css", "#223344", "#5a1f3c")),
    {"public/style.css": ["color"]},
)
_task(
    "long edit",
    WEATHER,
    ['The station at "Old lighthouse" has moved. Make it say "Ferry pier" in conf/stations.yaml.'],
    all_of(
        has("conf/stations.yaml", r"""^station_288: ["']?Ferry pier["']?\s*$"""),
        lacks("conf/stations.yaml", "lighthouse"),
        keeps_the_rest("conf/stations.yaml", "lighthouse"),
    ),
    Solution(replace=("conf/stations.yaml", "Old lighthouse", "Ferry pier")),
    {"conf/stations.yaml": ["lighthouse"]},
)
_task(
    "add",
    GARDEN,
    ['The club has a new rule: "Dogs stay on a lead." Could you add it to the other rules?'],
    all_of(has("rules.md", "Dogs stay on a lead"), keeps_the_rest("rules.md")),
    Solution(replace=("rules.md", "gate.\n", "gate.\nDogs stay on a lead.\n")),
)
_task(
    "add",
    WEATHER,
    ["Make a VERSION file at the top of the project containing just 0.7.13"],
    has("VERSION", r"\A\s*0\.7\.13\s*\Z"),
    Solution(write={"VERSION": "0.7.13\n"}),
)
_task(
    "remove",
    GARDEN,
    ["Nobody waters on Fridays now. Take that whole line out of rota.txt, please."],
    all_of(lacks("rota.txt", "Friday|plot 2"), keeps_the_rest("rota.txt", "Friday")),
    Solution(replace=("rota.txt", "Friday: plot 2\n", "")),
    {"rota.txt": ["Friday"]},
)
_task(
    "rename",
    GARDEN,
    ["june.md ended up in the wrong place, it belongs in the minutes folder. Can you put it there?"],
    moved("june.md", "minutes/june.md"),
    Solution(write={"june.md": None, "minutes/june.md": GARDEN["june.md"]}),
    {"june.md": None},
)
_task(
    "rename",
    WEATHER,
    ["LIM is a poor name for that constant in alerts.py. Call it STORM_SPEED throughout the file."],
    code_becomes("weather/alerts.py", "LIM", "STORM_SPEED"),
    Solution(replace=("weather/alerts.py", "LIM", "STORM_SPEED")),
    {"weather/alerts.py": ["LIM"]},
)
_task(
    "run",
    WEATHER,
    ["I need the number that comes out of `python3 checksum.py`."],
    says_number(4832),
    Solution("Checksum: 4832"),
)
_task(
    "fix",
    WEATHER,
    [
        "spread() in weather/stats.py should give the highest value minus the lowest, but test_stats.py "
        "says it doesn't. Repair it and leave the test alone."
    ],
    passes("test_stats.py"),
    Solution(replace=("weather/stats.py", "values[0]", "min(values)")),
    {"weather/stats.py": ["spread", "highest"]},
)
_task(
    "remember",
    MANUAL,
    [
        "Don't forget this, I'll need it next time: the printed manual is being made by Oskelby Press.",
        "Remind me, who did I say is making the printed manual?",
    ],
    says("Oskelby"),
    Solution("Oskelby Press."),
)
_task(
    "no tool",
    HOME,
    ["How many minutes are there in 19 hours?"],
    all_of(says_number(1140), nothing_changed),
    Solution("There are 1,140."),
)
