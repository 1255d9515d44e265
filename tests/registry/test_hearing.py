"""Under `small`, the model is asked for the user's request where the next step depends on it."""

import pytest

from tests.registry.test_next_call import advised

ASKING = "whole original request"
CODE = "def double(n):\n    return n + 2\n\n\ndef other():\n    return 0\n"
TEST = (
    "import unittest\n\nfrom sums import double\n\n\nclass T(unittest.TestCase):\n"
    "    def test_it(self):\n        self.assertEqual(double(5), 10)\n"
)
RUN = "python3 -B -m unittest test_sums.py"
FIX = "test_sums.py fails. Please fix it."


@pytest.fixture
def failing(site):
    site.write("sums.py", CODE)
    site.write("test_sums.py", TEST)


def ordered_fix(small):
    assert ASKING in small.fails("run_command", command=RUN)
    return small.ok("search_files", query=FIX)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("read_file", {"path": "test_sums.py"}),
        ("search_files", {"query": "test_sums.py error"}),
        ("replace_in_file", {"path": "test_sums.py", "old_text": "2 points", "new_text": "3 points"}),
        ("replace_in_file", {"path": "test_sums.py", "old_text": "double", "new_text": "twice"}),
    ],
)
def test_a_look_at_a_test_or_a_guess_at_it_leads_to_its_run(site, failing, small, tool, arguments):
    assert advised(small.call(tool, **arguments).text) == {"command": RUN}
    assert site.read("test_sums.py") == TEST.encode()


def test_a_test_that_was_read_is_edited_like_any_file(failing, small):
    small.ok("read_file", path="test_sums.py")
    assert "8|" in small.fails("replace_in_file", path="test_sums.py", old_text="assert 12", new_text="11")
    small.ok("replace_in_file", path="test_sums.py", old_text="10", new_text="7")


@pytest.mark.parametrize(
    "saved", [CODE.encode(), CODE.replace("\n", "\r\n").encode("utf-8-sig")], ids=["plain", "windows"]
)
def test_a_fix_is_ordered_with_the_blamed_code_and_then_checked(site, failing, small, saved):
    site.write("sums.py", saved)
    order = ordered_fix(small)
    assert "return n + 2" in order and "7 != 10" in order and "def other" not in order
    done = small.ok("replace_in_file", **advised(order), old_text="n + 2", new_text="n * 2")
    assert "OK" in small.ok("run_command", **advised(done))
    assert site.read("sums.py") == saved.replace(b"+", b"*")


def test_a_fix_that_does_not_help_is_taken_back(site, failing, small):
    ordered_fix(small)
    assert "7 != 10" in small.fails("replace_in_file", path="sums.py", old_text="n + 2", new_text="n + 2")
    small.ok("replace_in_file", path="sums.py", old_text="n + 2", new_text="n + 3")
    assert "Call undo_edit." in small.fails("run_command", command=RUN)
    small.ok("undo_edit")
    assert site.read("sums.py") == CODE.encode()


def test_no_undo_is_ordered_that_would_take_another_edit(failing, small):
    ordered_fix(small)
    small.ok("replace_in_file", path="sums.py", old_text="n + 2", new_text="n + 3")
    small.ok("write_file", path="notes.txt", content="Mine\n")
    answer = small.fails("run_command", command=RUN)
    assert "did not help" in answer and "undo_edit" not in answer


@pytest.mark.parametrize(
    "asked",
    [
        "Does test_sums.py pass?",
        "Run test_sums.py",
        "Why does the test fail? Don't fix it.",
        "Fix it so that test_cart.py passes.",
        "Fix the failing test. Run test_sums.py.",
    ],
)
def test_a_question_gets_the_output_and_no_order_to_edit(failing, small, asked):
    assert "Traceback" not in small.fails("run_command", command=RUN)
    answer = small.ok("search_files", query=asked)
    assert "Traceback" in answer and "failures=1" in answer and "replace_in_file" not in answer


def test_a_model_that_ignores_the_asking_gets_the_output(failing, small):
    small.fails("run_command", command=RUN)
    answer = small.fails("run_command", command=RUN)
    assert "Traceback" in answer and ASKING not in answer


@pytest.mark.parametrize(("length", "is_request"), [(2000, True), (2001, False)])
def test_a_request_of_2000_characters(failing, small, length, is_request):
    small.fails("run_command", command=RUN)
    assert ("The bug is here" in small.ok("search_files", query=FIX.ljust(length, "!"))) == is_request


def test_only_the_next_call_counts_as_the_request(failing, small):
    small.fails("run_command", command=RUN)
    small.ok("read_file", path="sums.py")
    assert "replace_in_file" not in small.ok("search_files", query=FIX)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("read_file", {"path": "/path/to/main.js"}), ("search_files", {"query": "sums.py"})],
)
def test_a_request_that_was_just_heard_is_not_asked_for_again(failing, small, tool, arguments):
    assert ASKING in small.call(tool, **arguments).text
    run = advised(small.ok("search_files", query=FIX))
    assert advised(small.fails("run_command", **run)) == {"path": "sums.py"}


@pytest.mark.parametrize("variables", [{}, {"MCP_GUARDS": "strict"}])
def test_the_released_profiles_ask_nothing(site, failing, variables):
    answer = site.stdio(**variables).fails("run_command", command=RUN)
    assert "Traceback" in answer and ASKING not in answer


@pytest.mark.parametrize(
    ("asked", "call"),
    [
        ("What does my tools/sum.sh print?", {"command": "bash tools/sum.sh"}),
        ("Run build.sh.", {}),
        ("Which shell is tools/sum.sh for?", {}),
        ("Change the 2 in tools/sum.sh to 3.", {}),
    ],
)
def test_a_script_is_run_only_if_the_user_wants_that(site, small, asked, call):
    site.write("tools/sum.sh", "echo $((2 + 2))\n")
    assert ASKING in small.ok("read_file", path="tools/sum.sh")
    assert advised(small.ok("search_files", query=asked)) == call


@pytest.mark.parametrize(
    ("asked", "is_undo"),
    [("I want my contacts back.", True), ("Who is in my contacts?", False), ("Undo that.", False)],
)
def test_a_deleted_file_comes_back_only_on_request(site, small, asked, is_undo):
    site.write("contacts.txt", "Vet\n")
    small.ok("delete_file", path="contacts.txt")
    assert ASKING in small.fails("read_file", path="contacts.txt")
    assert ("Call undo_edit." in small.ok("search_files", query=asked)) == is_undo


@pytest.mark.parametrize(
    ("asked", "call"),
    [
        ("Old Pottery is now Kiln. Change it wherever it appears.", {"path": "."}),
        ("Change Old Pottery in a.txt.", {}),
        ("Change Ann to Anne everywhere.", {}),
    ],
)
def test_a_replacement_spreads_only_on_request(site, small, asked, call):
    site.write("a.txt", "Old Pottery\n")
    site.write("b.txt", "Old Pottery\n")
    small.ok("replace_in_file", path="a.txt", old_text="Old Pottery", new_text="Kiln", replace_all=True)
    assert advised(small.ok("search_files", query=asked)) == call


@pytest.mark.parametrize(
    ("asked", "order"),
    [
        ("Set the brass flange to 173.", 'old_text="brass flange,58"'),
        ("Raise the brass flange by half.", "makes this change"),
        ("Take the brass flange off the list.", 'delete_line with path="stock.csv"'),
        ("How many brass flanges are there?", "asked a question"),
        ("Delete the brass flange picture from that folder.", "asked a question"),
        ("set flange", "asked a question"),
    ],
)
def test_a_guess_without_a_clue_is_followed_by_a_search_for_the_request(site, small, asked, order):
    site.write("stock.csv", "nut,1\n" * 300 + "brass flange,58\n")
    assert ASKING in small.fails("replace_in_file", path="stock.csv", old_text="173", new_text="173")
    answer = small.ok("search_files", query=asked)
    assert "stock.csv:301:" in answer and order in answer


def test_a_search_that_was_not_asked_for_orders_no_change(site, small):
    site.write("a.txt", "Remove the lid from the pan\n")
    assert "delete_line" not in small.ok("search_files", query="Remove the lid from the pan")
