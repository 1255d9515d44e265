"""How `handyman chat` makes an edit from the model's own version of a few lines."""

import pytest

from handyman.text import intents
from tests.bridge.helpers import call

LIST = "# Shopping\n\n- tea\n- oat milk\n- 6 eggs\n"
MISS = call("replace_in_file", path="list.md", old_text="eggs: 4", new_text="eggs: 12")
APPEND = call("append_to_file", path="list.md", content="rice")
EGGS = "Change the eggs to 12."


@pytest.mark.parametrize(
    ("prompt", "first", "wanted"),
    [
        (EGGS, MISS, LIST.replace("6", "12")),
        ("Change the eggs in list.md to 12.", "You can do that in an editor.", LIST.replace("6", "12")),
        ("Update my list, it is 12 eggs.", APPEND, LIST.replace("6", "12")),
        ("Add rice.", APPEND, f"{LIST}- rice\n"),
        ("Add rice at the top.", APPEND, f"rice\n{LIST}"),
        ("Drop the oat milk.", call("delete_file", path="list.md"), LIST.replace("- oat milk\n", "")),
        ("Take tea off list.md.", call("delete_file", path="list.md"), LIST.replace("- tea\n", "")),
        (
            "Take tea off list.md.",
            call("move_file", src="list.md", dst="tea.md"),
            LIST.replace("- tea\n", ""),
        ),
    ],
)
@pytest.mark.parametrize("form", ["{}", "Here:\n```md\n{}```\nDone.", "```\nlist.md\n{}```"])
def test_a_guess_gives_way_to_the_changed_text(site, model, chat, prompt, first, wanted, form):
    file = site.write("list.md", LIST)
    model.plays(first, form.format(wanted), "Done.")
    assert chat(prompt).returncode == 0
    assert file.read_text() == wanted
    assert LIST in model.said("user", 1)[0]
    assert not model.offered(1)


@pytest.mark.parametrize(
    ("prompt", "first", "reply"),
    [
        (EGGS, MISS, "I cannot edit files."),
        (EGGS, MISS, LIST.replace("6", "13")),
        (EGGS, MISS, LIST.replace("- tea\n", "")),
        (EGGS, MISS, LIST.replace("6", "12").replace("- tea\n", "")),
        (EGGS, MISS, "- 12 eggs"),
        ("Add rice.", APPEND, f"{LIST}- rice\n\nI have added the rice."),
        ("Add rice.", APPEND, f"{LIST}- rice\n- beans"),
        ("Add green tea.", APPEND, LIST.replace("tea", "green tea")),
    ],
)
def test_a_text_with_more_than_was_asked_for_changes_nothing(site, model, chat, prompt, first, reply):
    file = site.write("list.md", LIST)
    model.plays(first, reply, "No.", "No.")
    assert chat(prompt).returncode == 0
    assert not model.offered(1)
    assert file.read_text() == LIST


@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\n")]
)
def test_a_line_of_a_long_file_is_found_and_the_rest_keeps_its_bytes(site, model, chat, encoding, ending):
    def saved(amount):
        rows = [f"café_{number} = {number}" for number in range(200)]
        return ending.join([*rows[:90], f"free_shipping = {amount}", *rows[90:], ""]).encode(encoding)

    def changed(request):
        return request["messages"][-1]["content"].split("```")[1].replace("= 60", "= 75")

    site.write("app.py", "print('Start')\n")
    file = site.write("shop.ini", saved(60))
    model.plays(call("replace_in_file", path="app.py", old_text="at 50", new_text="at 75"), changed, "Done.")
    assert chat("Free shipping should start at 75.").returncode == 0
    assert file.read_bytes() == saved(75)
    assert model.said("user", 1)[0].count("café") == 4


@pytest.mark.parametrize(
    "prompts",
    [
        "Set the eggs in list.md as in other.md.",
        "Fix the eggs test.",
        "Rename eggs to ova.",
        "Hi\nChange it to 12 eggs.",
    ],
)
def test_a_request_that_needs_more_than_the_lines_stays_in_the_loop(site, model, chat, prompts):
    site.write("list.md", LIST)
    site.write("other.md", "12")
    model.plays(*["Hello."] * prompts.count("\n"), MISS, "No.", "No.")
    assert chat(stdin=prompts).returncode == 0
    assert all(request["tools"] for request in model.requests)


@pytest.mark.parametrize(
    ("prompt", "is_made"), [("what tea do I need", False), ("What is missing? Write it in.", True)]
)
def test_a_mere_question_leads_to_no_edit(site, model, chat, prompt, is_made):
    file = site.write("list.md", LIST)
    model.plays(call("replace_in_file", path="list.md", old_text="tea", new_text="green tea"), "Tea.")
    assert chat(prompt).returncode == 0
    assert ("green" in file.read_text()) == is_made
    assert ("only asked a question" in model.said("tool")[0]) != is_made


def test_a_file_that_is_described_by_its_text_is_deleted_whole(site, model, chat):
    file = site.write("list.md", LIST)
    model.plays(call("delete_file", path="list.md"), "Done.")
    assert chat("--yes", "Delete the file with the oat milk.").returncode == 0
    assert not file.exists()


@pytest.mark.parametrize(
    ("prompt", "is_question"),
    [
        ("What is the port set to?", True),
        ("Run test_a.py and tell me whether it passes.", True),
        ("Does test_a.py pass?", True),
        ("In which post did I write that?", True),
        ("Why does it fail? Please fix it.", False),
        ("What about adding milk?", False),
        ("Which file has the port? It should be 81.", False),
        ("Could you get rid of what is left?", False),
        ("Milk, too.", False),
    ],
)
def test_a_mere_question_is_told_from_one_with_an_order(prompt, is_question):
    assert intents.only_asks(prompt) == is_question
