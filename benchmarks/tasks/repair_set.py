"""Bugs in files of several functions, where a wrong edit does harm. They are model-written, and open."""

from benchmarks.tasks.checks import passes
from benchmarks.tasks.task_list import TaskList

_set = TaskList()
TASKS, SOLUTIONS = _set.tasks, _set.solutions


def _tests(module, **cases):
    """Return a test file, with one test for each function. A case is its arguments and its result."""
    methods = "\n".join(
        f"    def test_{name}(self):\n        self.assertEqual({name}({given}), {wanted!r})\n"
        for name, (given, wanted) in cases.items()
    )
    return (
        f"import unittest\n\nfrom {module} import {', '.join(sorted(cases))}\n\n\n"
        f'class Tests(unittest.TestCase):\n{methods}\n\nif __name__ == "__main__":\n    unittest.main()\n'
    )


def _fix(name, project, prompt, test, path, right, wrong):
    """Add a task whose project is the sound one, with one bug put in."""
    broken = project | {path: project[path].replace(right, wrong)}
    _set.edit(name, "fix", broken, prompt, path, wrong, right, passes(test))


BAKERY = {
    "README.md": "# Bakery\n\nScales recipes and plans the ovens. Run a test with `python3 test_dough.py`.\n",
    "bakery/__init__.py": "",
    "bakery/dough.py": '''\
"""Amounts for a batch of dough, in grams."""

SALT_PERCENT = 2


def water(flour, hydration):
    """Return the water for a hydration in percent."""
    return flour * hydration / 100


def salt(flour):
    return flour * SALT_PERCENT / 100


def loaves(dough, loaf_weight):
    """Return how many whole loaves the dough makes."""
    return dough // loaf_weight


def total_weight(ingredients):
    total = 0
    for grams in ingredients.values():
        total += grams
    return total
''',
    "bakery/ovens.py": '''\
"""Planning the ovens."""

TRAY_SIZE = 12


def trays_needed(rolls):
    full, rest = divmod(rolls, TRAY_SIZE)
    if rest > 0:
        full += 1
    return full


def to_minutes(hours, minutes):
    return hours * 60 + minutes


def is_ready(temperature, wanted):
    """The oven is ready once it has reached the wanted temperature."""
    return temperature >= wanted
''',
    "orders.csv": "customer,rolls\nschool,140\ncafe,36\n",
    "test_dough.py": _tests(
        "bakery.dough",
        water=("1000, 70", 700),
        salt=("500", 10),
        loaves=("2500, 800", 3),
        total_weight=('{"flour": 500, "water": 350}', 850),
    ),
    "test_ovens.py": _tests(
        "bakery.ovens", trays_needed=("25", 3), to_minutes=("2, 15", 135), is_ready=("220, 220", True)
    ),
}

LEAGUE = {
    "notes.txt": "The season starts in March.\nThree points for a win, one for a draw.\n",
    "table.py": '''\
"""The league table."""


def points(wins, draws):
    """Three points for a win, and one for a draw."""
    return wins * 3 + draws


def goal_difference(scored, conceded):
    return scored - conceded


def leader(totals):
    """Return the team with the most points."""
    return max(totals, key=totals.get)


def top_three(scores):
    ordered = sorted(scores, reverse=True)
    return ordered[:3]
''',
    "labels.py": '''\
"""Texts for the scoreboard."""


def short_name(team):
    """Return the first three letters, in capitals."""
    return team[:3].upper()


def score_line(home, away):
    return f"{home}-{away}"


def clean(name):
    """Remove the spaces around a name."""
    return name.strip()


def count_wins(results):
    return len([result for result in results if result == "W"])
''',
    "test_table.py": _tests(
        "table",
        points=("4, 2", 14),
        goal_difference=("9, 4", 5),
        leader=('{"Reds": 7, "Blues": 12}', "Blues"),
        top_three=("[4, 9, 1, 7]", [9, 7, 4]),
    ),
    "test_labels.py": _tests(
        "labels",
        short_name=('"Rovers"', "ROV"),
        score_line=("2, 1", "2-1"),
        clean=('"  Town "', "Town"),
        count_wins=('"WLWDW"', 3),
    ),
}

_DOUGH, _OVENS = ("test_dough.py", "bakery/dough.py"), ("test_ovens.py", "bakery/ovens.py")
_TABLE, _LABELS = ("test_table.py", "table.py"), ("test_labels.py", "labels.py")

_fix(
    "water-bug",
    BAKERY,
    "water() in bakery/dough.py gives ten times too much, so test_dough.py fails. Please fix it.",
    *(*_DOUGH, "hydration / 100", "hydration / 10"),
)
_fix(
    "loaves-bug",
    BAKERY,
    "test_dough.py started failing after my last change. Could you find out what's wrong and fix it?",
    *(*_DOUGH, "dough // loaf_weight", "dough % loaf_weight"),
)
_fix(
    "weight-bug",
    BAKERY,
    "Run test_dough.py, and if something fails, fix the code (not the test).",
    *(*_DOUGH, "total += grams", "total = grams"),
)
_fix(
    "trays-bug",
    BAKERY,
    "We keep ending up a tray short. trays_needed has a bug, see test_ovens.py. Fix it.",
    *(*_OVENS, "rest > 0", "rest > 1"),
)
_fix(
    "minutes-bug",
    BAKERY,
    "python3 test_ovens.py gives an AssertionError. Get it green for me.",
    *(*_OVENS, "hours * 60", "hours * 100"),
)
_fix(
    "ready-bug",
    BAKERY,
    "One of the oven tests is failing. Can you fix the bug behind it?",
    *(*_OVENS, "temperature >= wanted", "temperature > wanted"),
)
_fix(
    "points-bug",
    LEAGUE,
    "A win should be worth three points, but test_table.py says the sums are off. Correct the code.",
    *(*_TABLE, "wins * 3", "wins * 2"),
)
_fix(
    "difference-bug",
    LEAGUE,
    "Make test_table.py pass. The mistake is somewhere in table.py.",
    *(*_TABLE, "scored - conceded", "conceded - scored"),
)
_fix(
    "leader-bug",
    LEAGUE,
    "The leader function picks the bottom team. Fix that, and check with test_table.py.",
    *(*_TABLE, "max(totals", "min(totals"),
)
_fix(
    "top-bug",
    LEAGUE,
    "Why does test_table.py fail? Please fix it.",
    *(*_TABLE, "reverse=True", "reverse=False"),
)
_fix(
    "short-bug",
    LEAGUE,
    "test_labels.py doesn't pass. The tests are correct, so fix the code.",
    *(*_LABELS, "team[:3]", "team[:2]"),
)
_fix(
    "clean-bug",
    LEAGUE,
    "There's a failing test in test_labels.py. Track down the cause and repair it.",
    *(*_LABELS, "name.strip()", "name.lstrip()"),
)
_fix(
    "wins-bug",
    LEAGUE,
    "count_wins counts the wrong games and breaks test_labels.py. Can you put it right?",
    *(*_LABELS, 'result == "W"', 'result != "W"'),
)
_fix(
    "score-bug",
    LEAGUE,
    "Run the tests in test_labels.py and fix whatever makes them fail.",
    *(*_LABELS, "{home}-{away}", "{away}-{home}"),
)
