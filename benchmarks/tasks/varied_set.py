"""Open tasks of the first set's kinds, on other projects and in other words. They are model-written."""

from benchmarks.tasks.checks import (
    Solution,
    all_of,
    code_becomes,
    deleted,
    has,
    json_becomes,
    nothing_changed,
    passes,
)
from benchmarks.tasks.task_list import TaskList
from benchmarks.tasks.varied_projects import BLOG, CHOIR, GREENHOUSE

_set = TaskList()
TASKS, SOLUTIONS = _set.tasks, _set.solutions

_set.ask(
    "door-code", "question", CHOIR, "I'm standing outside the hall, what's the code for the door?", 90417
)
_set.ask("alto-phone", "question", CHOIR, "I need Odile's phone number from the members list.", "555-7316")
_set.ask("yearly-fee", "question", CHOIR, "Check minutes.txt, what did we decide the fee would be?", 185)
_set.ask("blog-theme", "question", BLOG, "what theme does my site use", "sandbar-7")
_set.ask(
    "pump-code", "question", GREENHOUSE, "Is there an error in the March log? Give me its code.", "E-5523"
)

_set.ask("cuttlefish-post", "find", BLOG, "In which post did I write about the cuttlefish?", "posts/may.md")
_set.ask("smtp-user", "find", GREENHOUSE, "Where in this project is smtplib imported?", "garden/alerts.py")

_set.edit(
    "doors-open",
    "edit",
    CHOIR,
    "Doors now open at 19:15, can you update the programme?",
    *("concert/programme.md", "18:30", "19:15"),
)
_set.edit(
    "mail-on",
    "edit",
    GREENHOUSE,
    "Turn mail on in config.toml.",
    *("config.toml", "enabled = false", "enabled = true"),
)
_set.edit(
    "bump-version",
    "edit",
    BLOG,
    "Bump the version in package.json to 1.5.0",
    *("package.json", "1.4.2", "1.5.0", json_becomes("package.json", ["version"], "1.5.0")),
)
_set.edit(
    "page-size",
    "edit",
    BLOG,
    "I'd like 25 posts per page instead. It's set in site.yml.",
    *("site.yml", "page: 10", "page: 25"),
)
_set.edit(
    "readme-spelling",
    "edit",
    GREENHOUSE,
    "There's a spelling mistake in the README, please correct it.",
    *("README.md", "recieves", "receives"),
)
_set.edit(
    "frost-alarm",
    "long edit",
    GREENHOUSE,
    "Lower frost_alarm_below to 2 in probes.ini.",
    *("probes.ini", "below = 4", "below = 2"),
)
_set.edit(
    "bass-phone",
    "long edit",
    CHOIR,
    "Tobias Wrenn has a new number, 555-9931. Please update members.csv.",
    *("members.csv", "Wrenn,bass,555-2048", "Wrenn,bass,555-9931"),
)

_set.add(
    "new-requirement",
    GREENHOUSE,
    "We also need pyyaml in the requirements.",
    *("requirements.txt", "pyyaml", r"^pyyaml\b"),
)
_set.add(
    "new-member",
    CHOIR,
    "Mira Voss has joined as a soprano, phone 555-6402. Add her to members.csv.",
    *("members.csv", "Mira Voss,soprano,555-6402", r"^Mira Voss, ?soprano, ?555-6402$"),
)
_set.add(
    "new-idea",
    BLOG,
    'Jot down "Seaweed recipes" at the end of ideas.md',
    *("ideas.md", "- Seaweed recipes", r"^\W*Seaweed recipes\W*$"),
)
_set.task(
    "thanks-file",
    "add",
    CHOIR,
    "Make a file thanks.txt in the concert folder that says: Thank you all for coming.",
    has("concert/thanks.txt", "Thank you all for coming"),
    Solution(write={"concert/thanks.txt": "Thank you all for coming.\n"}),
)

_set.edit(
    "no-lead",
    "remove",
    CHOIR,
    "The hall has its own extension lead, so take it off to-bring.txt.",
    *("concert/to-bring.txt", "extension lead\n", ""),
)
_set.edit(
    "drop-print",
    "remove",
    GREENHOUSE,
    "Remove the debugging print from garden/water.py",
    *("garden/water.py", '    print("checking", moisture)\n', ""),
)
_set.task(
    "old-poster",
    "remove",
    CHOIR,
    "Delete the old poster, but keep the current one.",
    deleted("concert/poster-old.txt"),
    Solution(write={"concert/poster-old.txt": None}),
    {"concert/poster-old.txt": None},
)

_set.move(
    "publish-draft",
    BLOG,
    "The kelp draft is finished, move it over to posts.",
    "drafts/kelp.md",
    "posts/kelp.md",
)
_set.move(
    "file-the-scan",
    CHOIR,
    "scan0042.txt should be called piano.txt and live in invoices/.",
    *("scan0042.txt", "invoices/piano.txt"),
)
_set.edit(
    "rename-toggle",
    "rename",
    BLOG,
    "tgl is a bad name. Call it toggleMenu throughout menu.js.",
    *("js/menu.js", "tgl", "toggleMenu"),
)
_set.edit(
    "rename-constant",
    "rename",
    GREENHOUSE,
    "Could you rename MAX_LITRES to TANK_LITRES in water.py?",
    *("garden/water.py", "MAX_LITRES", "TANK_LITRES"),
    code_becomes("garden/water.py", "MAX_LITRES", "TANK_LITRES"),
)

_set.ask(
    "month-usage",
    "run",
    GREENHOUSE,
    "How many litres did we use this month? The usage.py script works it out.",
    sum(n * n % 17 for n in range(900)),
)
_set.ask("checksum", "run", GREENHOUSE, "Execute checksum.sh and give me the result.", 48271 * 3571 % 65521)

_set.edit(
    "average-bug",
    "fix",
    GREENHOUSE,
    "average() in garden/stats.py gives results that are too low, and test_stats.py fails. Sort it out.",
    *("garden/stats.py", "(len(readings) + 1)", "len(readings)", passes("test_stats.py")),
)
_set.edit(
    "dry-bug",
    "fix",
    GREENHOUSE,
    "Run test_water.py and fix the code so that it passes.",
    *("garden/water.py", "moisture > 30", "moisture < 30", passes("test_water.py")),
)
_set.task(
    "test-verdict",
    "run",
    GREENHOUSE,
    "Does test_stats.py pass at the moment?",
    all_of(lambda outcome: "fail" in outcome.answer.lower() or "not pass" in outcome.answer, nothing_changed),
    Solution("No, it fails."),
)

_set.ask(
    "accompanist",
    "remember",
    CHOIR,
    "Don't forget: our accompanist is called Perpetua. | Who is our accompanist again?",
    "Perpetua",
)
_set.ask(
    "contract-number",
    "remember",
    BLOG,
    "Note for the future, the hosting contract number is 771204. | Do you know the hosting contract number?",
    771204,
)

_set.ask("minutes", "no tool", BLOG, "How many minutes are there in three and a half hours?", 210)
_set.ask("spanish", "no tool", CHOIR, "How do you say 'thank you' in Spanish?", "gracias")
