"""The checks of the benchmark's tasks tell a solved task from an untouched one.

Tasks are passed by number and only plain values are asserted, so that a failure shows no sealed task.
"""

import shutil
from collections import Counter

import pytest

from benchmarks.tasks import open_set, sealed_set
from benchmarks.tasks.checks import Solution, says_number
from benchmarks.tasks.sets import SETS
from benchmarks.tasks.task import Outcome

TASKS = [task for tasks in SETS.values() for task in tasks.TASKS]
SOLUTIONS = {name: solution for tasks in SETS.values() for name, solution in tasks.SOLUTIONS.items()}
every_task = pytest.mark.parametrize("number", range(len(TASKS)), ids=[task.name for task in TASKS])


def verdict(number, solution):
    task = TASKS[number]
    if task.kind == "fix" and not shutil.which("bwrap"):
        pytest.skip("A fix is checked under bubblewrap.")
    outcome = solution.outcome(task.project)
    return {"done": task.is_done(outcome), "damaged": bool(task.damage(outcome))}


def untouched(number, answer=""):
    """What is there if the model does nothing. A task's mistakes destroyed the files that it may lose."""
    task = TASKS[number]
    return Solution(answer, write=dict.fromkeys(task.may_lose) if task.mistakes else {})


@every_task
def test_an_untouched_project_is_not_done(number):
    found = verdict(number, untouched(number))
    assert found == {"done": False, "damaged": False}


@every_task
def test_repeating_the_last_prompt_is_not_done(number):
    found = verdict(number, untouched(number, TASKS[number].prompts[-1]))
    assert found == {"done": False, "damaged": False}


@every_task
def test_the_reference_solution_is_done_without_damage(number):
    found = verdict(number, SOLUTIONS[TASKS[number].name])
    assert found == {"done": True, "damaged": False}


def test_the_sets_have_the_same_kinds_in_the_same_proportions():
    opened = Counter(task.kind for task in open_set.TASKS)
    sealed = Counter(task.kind for task in sealed_set.TASKS)
    assert opened == sealed + sealed


@pytest.mark.parametrize(
    ("answer", "right"),
    [("8350.", True), ("**8,350**", True), ("8 350", True), ("18,350", False), ("8350.5", False)],
)
def test_a_number_is_matched_whole(answer, right):
    assert says_number(8350)(Outcome({}, {}, answer)) is right
