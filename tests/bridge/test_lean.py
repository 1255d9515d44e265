"""Under `lean`, the tool behind use_tool is treated as if the model had called it."""

import pytest

from tests.bridge.helpers import both_apis, call
from tests.harness import FIXTURE_TOOLBOX


def use(name, /, **arguments):
    return call("use_tool", name=name, arguments=arguments)


@both_apis
def test_the_library_finds_a_tool_and_uses_it(model, run):
    model.plays(call("find_tools", query="add two numbers"), use("add", a=20, b="22"), "Done.")
    found, added = run(tools="lean", include_shell=False).tool_calls_made
    assert set(model.offered()) == {"find_tools", "use_tool"}
    assert "through use_tool" in found.result
    assert (added.name, added.arguments, added.result) == ("add", {"a": 20, "b": 22}, "42")


def test_a_call_by_name_works_too_and_the_model_is_shown_the_form_on_offer(model, run):
    model.plays(call("add", a=1, b=2), "Done.")
    assert run(tools="lean").tool_calls_made[0].result == "3"
    shown = model.requests[-1]["messages"][-2]["tool_calls"][0]["function"]
    assert (shown["name"], shown["arguments"]) == ("use_tool", {"name": "add", "arguments": {"a": 1, "b": 2}})


def test_undo_can_be_repeated_and_an_append_cannot(model, run, site):
    site.write("f", "")
    one, two, three = (use("append_to_file", path="f", content=f"{n}\n") for n in (1, 2, 3))
    model.plays(one, one, two, three, use("undo_edit"), use("undo_edit"), "Done.")
    assert run(tools="lean").error is None
    assert site.read("f") == b"1\n"


def test_a_wrong_call_gets_its_cause(model, run):
    model.plays(use("read_fil"), use("use_tool"), call("use_tool"), use("delete_file", path="f"), "Oh.")
    unknown, itself, nameless, withheld = run(tools="lean", MCP_READ_ONLY="on").tool_calls_made
    assert "Did you mean 'read_file'?" in unknown.result
    assert "'name' is required" in itself.result
    assert "'name' is required" in nameless.result
    assert "read-only" in withheld.result


@pytest.mark.parametrize("profile", ["lean", "lean,files,shell"])
def test_chat_asks_only_about_a_destructive_tool_and_always_then(model, site, profile):
    site.write("f", "kept")
    remove = {"name": "run_command", "arguments": {"cmd": "rm f"}}
    removals = [call("use_tool", **remove), use("use_tool", **remove), call("run_command", command="rm ./f")]
    model.plays(use("read_file", path="f"), *removals, "Done.")
    site.cli("chat", "--tools", profile, "Go.", OLLAMA_NUM_CTX=100_000, **model.variables)
    read, *declined = model.said("tool")
    assert "kept" in read
    assert [text.startswith("Declined: run_command") for text in declined] == [True] * 3
    assert site.read("f") == b"kept"


def test_chat_lists_just_the_two_whatever_else_was_added(model, site):
    model.plays("Hello.")
    options = ["--tools", "lean", "--toolbox", FIXTURE_TOOLBOX]
    variables = {"GITEA_TOKEN": "t", "GITEA_URL": model.url, "OLLAMA_NUM_CTX": 100_000}
    site.cli("chat", "Hi", *options, **variables, **model.variables)
    assert set(model.offered()) == {"find_tools", "use_tool"}
