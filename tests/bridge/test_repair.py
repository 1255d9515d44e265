"""How `handyman chat` gets a failing test to pass, and what it does with a fix that does not."""

import random
import shutil

import pytest

from handyman.bridge.repair.rewrite import merged
from handyman.text import intents
from tests.bridge.helpers import call

CODE = '''\
RATE = 2


def double(number):
    """Return twice the number."""
    # The rate is fixed.
    return number + RATE


def half(number):
    return number / 2
'''
TEST = """\
import unittest

from sums import double, half


class Tests(unittest.TestCase):
    def test_double(self):
        result = double(5)
        self.assertEqual(result, 10)

    def test_half(self):
        self.assertEqual(half(8), 4)
"""
FIXED = CODE.replace("number + RATE", "number * RATE")
PROMPT = "test_sums.py fails. Fix it."


def block(code):
    return f"Here it is:\n```python\n{code}\n```\nThat should do."


RIGHT = block("def double(number):\n    return number * RATE")
WRONG = block("def double(number):\n    return number - RATE")


@pytest.fixture
def code(site):
    site.write("test_sums.py", TEST)
    return site.write("sums.py", CODE)


@pytest.mark.parametrize("prompt", [PROMPT, "Run the tests and fix the code."])
def test_the_model_sees_only_the_failure_and_its_code(code, model, chat, prompt):
    model.plays(RIGHT, "I fixed it.")
    done = chat("--yes", prompt)
    assert (done.stdout, code.read_text()) == ("I fixed it.\n", FIXED)
    (question,) = model.said("user", 0)
    assert "result = double(5)\nself.assertEqual(result, 10)\nAssertionError: 7 != 10" in question
    assert "RATE = 2" in question
    assert "half" not in question
    assert not model.offered(0)
    edit, run = model.said("tool")
    assert "+    return number * RATE" in edit
    assert run.startswith("Exit code: 0")


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8-sig", "\r\n"), ("latin-1", "\n")])
def test_a_fix_keeps_the_form_of_the_file(code, model, chat, encoding, ending):
    def saved(text):
        head = "# coding: latin-1\n" * (encoding == "latin-1")
        return f"{head}# Zoë's café.\n{text}".replace("\n", ending).encode(encoding)

    code.write_bytes(saved(CODE))
    model.plays(RIGHT, "Done.")
    assert chat("--yes", PROMPT).returncode == 0
    assert code.read_bytes() == saved(FIXED)


def test_a_wrong_fix_is_taken_back_before_the_next(code, model, chat):
    model.plays(block("RATE = 3"), RIGHT, "Done.")
    assert chat("--yes", PROMPT).returncode == 0
    assert code.read_text() == FIXED


def test_two_bugs_are_fixed_in_turn(code, model, chat):
    code.write_text(CODE.replace("/ 2", "/ 4"))
    model.plays(RIGHT, block("def half(number):\n    return number / 2"), "Done.")
    assert chat("--yes", PROMPT).returncode == 0
    assert code.read_text() == FIXED


def test_a_declaration_that_was_not_shown_is_not_changed(code, model, chat):
    model.plays(RIGHT + block("def half(number):\n    return number // 2"), "Done.")
    assert chat("--yes", PROMPT).returncode == 0
    assert code.read_text() == FIXED


@pytest.mark.parametrize(
    ("path", "old", "new", "told"),
    [
        ("sums.py", "def double", "def twice", "test_sums.py still fails, so the edits of sums.py were"),
        ("test_sums.py", "result, 10", "result, 7", "The model changed test_sums.py itself, so the edits of"),
    ],
)
def test_the_models_own_edit_is_taken_back_if_it_fixes_nothing(site, code, model, chat, path, old, new, told):
    edit = call("replace_in_file", path=path, old_text=old, new_text=new)
    model.plays(WRONG, "I do not know.", edit, edit, "I fixed it.")
    assert told in chat("--yes", PROMPT).stdout
    assert (code.read_text(), (site.ws / "test_sums.py").read_text()) == (CODE, TEST)


def test_an_edit_is_taken_back_when_the_model_never_answers(code, model, chat):
    model.plays(WRONG, WRONG, call("replace_in_file", path="sums.py", old_text="+ RATE", new_text="- RATE"))
    assert chat("--yes", PROMPT).returncode == 1
    assert code.read_text() == CODE


@pytest.mark.parametrize(
    "fix",
    [
        call("replace_in_file", path="sums.py", old_text="+ RATE", new_text="* RATE"),
        call("run_command", command="sed -i 's/+ RATE/* RATE/' sums.py"),
    ],
)
def test_the_models_own_fix_stands(code, model, chat, fix):
    model.plays(WRONG, WRONG, fix, "I fixed it.")
    assert chat("--yes", PROMPT).stdout == "I fixed it.\n"
    assert code.read_text() == FIXED
    assert "AssertionError: 7 != 10" in model.said("tool")[0]


def test_without_leave_to_run_the_test_the_model_edits_as_usual(code, model, chat):
    model.plays(call("replace_in_file", path="sums.py", old_text="+ RATE", new_text="* RATE"), "Done.")
    done = chat(PROMPT)
    assert "Declined: run_command" in done.stderr
    assert (done.stdout, code.read_text()) == ("Done.\n", FIXED)


def test_a_test_that_cannot_start_is_no_judge(site, code, model, chat):
    site.write("test_sums.py", f"import no_such_package\n{TEST}")
    model.plays(call("replace_in_file", path="sums.py", old_text="+ RATE", new_text="* RATE"), "Done.")
    assert chat("--yes", PROMPT).stdout == "Done.\n"
    assert code.read_text() == FIXED


def test_a_method_is_fixed_within_its_class(site, model, chat):
    text = "class Till:\n    def __init__(self):\n        self.sum = 1\n\n    def add(self, price):\n"
    text += "        self.sum += price\n        return self.sum\n"
    code = site.write("till.py", text)
    site.write("test_till.py", "from till import Till\nassert Till().add(4) == 4\n")
    model.plays(block("def __init__(self):\n    self.sum = 0"), "Done.")
    assert chat("--yes", "Make test_till.py pass.").returncode == 0
    assert code.read_text() == text.replace("sum = 1", "sum = 0")


@pytest.mark.skipif(not shutil.which("node", path="/usr/local/bin:/usr/bin"), reason="This needs Node.js.")
def test_javascript_is_fixed_too(site, model, chat):
    text = "function double(n) {\n  return n + 2;\n}\n\nmodule.exports = { double };\n"
    code = site.write("sums.js", text)
    site.write(
        "sums.test.js", 'const { double } = require("./sums");\nrequire("assert").equal(double(5), 10);\n'
    )
    model.plays(block("function double(n) {\n  return n * 2;\n}"), "Done.")
    assert chat("--yes", "Get sums.test.js passing.").returncode == 0
    assert code.read_text() == text.replace("n + 2", "n * 2")


@pytest.mark.parametrize(
    ("prompt", "is_meant"),
    [
        ("Why does test_a.py fail? Please fix it.", True),
        ("The tests don't pass. Get them green.", True),
        ("Fix the failing test, but don't change the test.", True),
        ("Why does test_a.py fail, and how do I fix it?", False),
        ("A test is failing. Find out why and fix it.", True),
        ("The tests need to pass again.", True),
        ("Should the tests pass? They must pass by May, I think?", False),
        ("Does test_a.py pass?", False),
        ("Fix test_a.py. Don't edit anything yet.", False),
        ("Fix the typo in test_a.py.", False),
        ("The test is wrong, fix it.", False),
        ("The price is now 5. Update the test and make it pass.", False),
        ("Fix the latest contest entry.", False),
    ],
)
def test_an_order_to_pass_a_test_is_told_from_other_talk_of_one(prompt, is_meant):
    assert intents.asks_to_pass_test(prompt) == is_meant


@pytest.mark.parametrize("seed", range(5))
def test_a_merge_has_the_new_code_and_the_old_comments(seed):
    chance = random.Random(seed)
    prose = ["    # A note.", "", '    """Two\n    lines."""', "    // Another."]
    statements = [f"    step({number})" for number in range(5)]

    def function():
        return "\n".join(["def f():", *chance.choices(prose + statements, k=chance.randrange(9))])

    def lines(text, *, of_code):
        return [line for line in text.split("\n") if (line in statements) == of_code]

    for _ in range(200):
        old, new = function(), function()
        result = merged(old, new)
        assert lines(result, of_code=True) == lines(new, of_code=True)
        assert lines(result, of_code=False) == lines(old, of_code=False)
