"""What `handyman chat` tells a model that would leave a request half done."""

import pytest

from handyman.text import intents
from tests.bridge.helpers import Raw, Say, both_apis, call


@pytest.mark.parametrize(
    ("prompt", "is_told"),
    [
        ("I want my list back.", True),
        ("That was a mistake, revert it.", True),
        ("Put the count back to 3.", False),
        ("Restore the database from the dump.", False),
        ("I want my deposit back.", False),
        ("When do I get that list back?", False),
        ("Put that note at the back of the list.", False),
        ("How do I undo a commit?", False),
    ],
)
def test_a_wish_to_undo_comes_with_the_newest_edit(site, server, model, chat, prompt, is_told):
    site.write("list.txt", "tea\n")
    server.ok("delete_file", path="list.txt")
    model.plays("No.", "No.")
    assert chat(prompt).returncode == 0
    told = "undo_edit takes back your last change, which is edit 1 (delete_file list.txt).\n\n"
    assert model.said("user", 0) == [told * is_told + prompt]


def test_with_nothing_to_undo_the_prompt_stays_as_it_is(model, chat):
    model.plays("There is nothing.")
    assert chat("Undo that.").returncode == 0
    assert model.said("user") == ["Undo that."]


@pytest.mark.parametrize(
    ("where", "is_pushed"), [("everywhere", True), ("in a.txt", False), ("everywhere but b.txt", False)]
)
def test_a_change_that_was_meant_everywhere_is_pushed_on(site, model, chat, where, is_pushed):
    site.write("a.txt", "Old Harbour\n")
    other = site.write("b.txt", "Old Harbour\n")
    edit = {"old_text": "Old Harbour", "new_text": "New Quay", "replace_all": True}
    model.plays(call("replace_in_file", path="a.txt", **edit), "Done.", "All.")
    assert chat(f"Change Old Harbour to New Quay {where}.").returncode == 0
    assert other.read_text() == ("New Quay\n" if is_pushed else "Old Harbour\n")


@pytest.mark.parametrize(("prompt", "is_pushed"), [("Run sum.py.", True), ("What is in sum.py?", False)])
def test_a_script_that_was_only_read_is_to_be_run(site, model, chat, prompt, is_pushed):
    site.write("sum.py", "print(4000 + 711)\n")
    model.plays(
        call("read_file", path="sum.py"), "4700.", call("run_command", command="python3 sum.py"), "4711."
    )
    assert chat("--yes", prompt).returncode == 0
    assert ("4711" in model.said("tool")[-1]) == is_pushed


def test_a_search_that_finds_the_test_brings_the_code(site, model, chat):
    site.write("sums.py", "TOTAL = 41\n")
    site.write("test_sums.py", "from sums import TOTAL\nassert TOTAL == 42\n")
    model.plays(call("search_files", query="assert"), "No.", "No.")
    assert chat("The tests are red and I don't know this code. Make it pass.").returncode == 0
    assert ["TOTAL = 41" in model.said("user", number)[0] for number in (0, 1)] == [False, True]


@pytest.mark.parametrize(("reason", "run"), [("length", 1), ("stop", 2)])
def test_of_calls_that_run_on_to_the_limit_only_the_first_is_made(model, chat, reason, run):
    calls = [("search_files", {"query": word}) for word in ("tea", "milk")]
    model.plays(Say(calls=calls, reason=reason), "Nothing.")
    assert chat("Hi").returncode == 0
    assert len(model.said("tool")) == run


@pytest.mark.parametrize(
    ("prompt", "is_order"),
    [
        ("Bring up app.py and tell me how many users it shows.", True),
        ("Could you run tools/report.sh?", True),
        ("How do I run app.py?", False),
        ("Don't run app.py, just read it.", False),
        ("Start a list of what app.txt lacks.", False),
    ],
)
def test_an_order_to_run_a_script_is_told_from_talk_of_one(prompt, is_order):
    assert intents.asks_for_run(prompt) == is_order


def test_an_edit_of_the_test_during_a_fix_must_be_sent_twice(site, model, chat):
    site.write("sums.py", "TOTAL = 41\n")
    test = site.write("test_sums.py", "from sums import TOTAL\nassert TOTAL == 42\n")
    bend = call("replace_in_file", path="test_sums.py", old_text="== 42", new_text="== 41")
    model.plays(bend, "No.", "No.")
    assert chat("Fix test_sums.py.").returncode == 0
    assert model.said("tool")[0].startswith("1|TOTAL = 41")
    assert "The fault is probably in sums.py." in model.said("user")[-1]
    assert "== 42" in test.read_text()
    model.plays(bend, bend, "Done.")
    assert chat("Fix test_sums.py.").returncode == 0
    assert "== 41" in test.read_text()


def test_a_model_that_only_talks_of_the_undo_is_told_to_make_it(site, server, model, chat):
    file = site.write("list.txt", "tea\n")
    server.ok("delete_file", path="list.txt")
    model.plays("It is gone.", call("undo_edit"), "It is back.")
    assert chat("I want my list back.").returncode == 0
    assert "Call undo_edit." in model.said("user")[-1]
    assert file.read_text() == "tea\n"


@pytest.mark.parametrize("tool", ["web_search", "run_command"])
def test_a_named_page_that_the_model_missed_is_read(model, chat, tool):
    model.pages["/fees"] = Raw(200, "The fee is 47.", "text/plain")
    miss = {"query": ""} if tool == "web_search" else {"command": f"echo {model.url}/fees; false"}
    model.plays(call(tool, **miss), "I found nothing.", "47.")
    allowed = model.url.removeprefix("http://")
    assert chat("--yes", f"What is the fee? See {model.url}/fees.", MCP_FETCH_ALLOW=allowed).returncode == 0
    assert "The fee is 47." in model.said("tool")[-1]


def test_a_page_is_not_read_in_place_of_a_declined_command(model, chat):
    model.plays(call("run_command", command=f"echo {model.url}/fees"), "No.")
    assert "fetch_content" not in chat(f"What is the fee? See {model.url}/fees.").stderr
    assert model.said("tool")[0].startswith("Declined")


@both_apis
@pytest.mark.parametrize("copies", [False, True])
def test_a_server_that_was_started_is_asked_for_the_users_path(site, model, chat, copies):
    def after_the_start(request):
        return (
            call("run_command", command=request["messages"][-1]["content"].split('"')[-2])
            if copies
            else "Up."
        )

    site.write("count", "4711")
    model.plays(
        call("run_command", command="python3 -um http.server -b 127.0.0.1 0"), after_the_start, "4711."
    )
    # In this mode commands share a localhost of their own.
    done = chat("--yes", "Serve this folder and query /count on it.", MCP_SANDBOX_NETWORK="internet")
    assert done.returncode == 0
    assert "4711" in model.said("tool")[-1]


@pytest.mark.parametrize(
    ("prompt", "is_pushed"),
    [("For later: we deploy on Monday.", True), ("Remember when we deploy? Is it Monday?", False)],
)
def test_a_fact_for_later_is_to_be_stored(model, chat, prompt, is_pushed):
    model.plays("Fine.", "Fine.")
    assert chat(prompt).returncode == 0
    assert ("Call store_context." in model.said("user")[-1]) == is_pushed


@pytest.mark.parametrize(
    "look",
    [
        call("read_file", path="app.py"),
        call("read_file", path="diary.txt"),
        call("read_file", path="diary.txt", query="A2"),
        call("search_files", query="travels.md"),
    ],
)
def test_an_aimless_look_for_a_question_takes_its_words(site, model, chat, look):
    site.write("app.py", "print(1)\n")
    site.write("diary.txt", "We walked all day.\n" * 300 + "I left my jacket at the Aurora.\n")
    model.plays(look, "At the Aurora.")
    assert chat("Where did I leave my jacket?").returncode == 0
    assert "Aurora" in model.said("tool")[0]


def test_a_model_that_has_its_answer_and_calls_on_is_asked_without_tools(site, model, chat):
    site.write("contacts.txt", "Vet: 4711\n")
    model.plays(*[call("search_files", query="vet")] * 2, "4711.")
    assert chat("What is the vet's number?").stdout == "4711.\n"
    assert not model.offered()
    assert "Vet: 4711" in model.said("user")[-1]
