"""Which tools a bridge offers, and `shell_exec`."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from handyman.bridge import MCPToolDef
from handyman.errors import HandymanError
from handyman.settings.load import load_settings
from tests.bridge.helpers import call, own_tool
from tests.harness import FIXTURE_TOOLBOX, free_port, processes_with, snapshot, unique_seconds

GITEA = {"list_issues", "read_issue", "create_issue"}


@pytest.fixture
def offered(model, run):
    def offered(**options):
        model.plays("Hello.")
        assert run(OLLAMA_NUM_CTX=100_000, **options).error is None
        return set(model.offered())

    return offered


@pytest.fixture
def gitea():
    """Settings for a Gitea that is not there. tests/features/gitea has the real one."""
    return {"GITEA_TOKEN": "t", "GITEA_REPO": "a/b", "GITEA_URL": f"http://127.0.0.1:{free_port()}"}


@pytest.fixture
def shell(model, run):
    def shell(command, **options):
        model.plays(call("shell_exec", command=command), "Done.")
        return run(**options).tool_calls_made[0]

    return shell


def test_by_default_there_is_shell_exec_and_with_a_token_gitea(offered, gitea):
    assert offered() == {"shell_exec"}
    assert offered(**gitea) == {"shell_exec", *GITEA}
    assert offered(include_shell=False) == GITEA
    assert offered(include_shell=False, include_gitea=False) == set()


def test_either_name_reaches_a_gitea_tool(model, run, gitea):
    model.plays(call("read_issue", number=1), call("gitea_read_issue", number=2), call("read_issue"), "No.")
    short, long, wrong = run(**gitea).tool_calls_made
    assert gitea["GITEA_URL"] in short.result
    assert gitea["GITEA_URL"] in long.result
    assert "Use read_issue(number" in wrong.result


def test_on_a_clash_of_names_gitea_s_tools_keep_their_prefix(offered, gitea):
    prefixed = {f"gitea_{name}" for name in GITEA}
    own = own_tool(print, "list_issues")
    assert offered(extra_tools=[own], include_shell=False, **gitea) == {"list_issues", *prefixed}


def test_a_profile_adds_handyman_s_tools_and_no_others_can_be_called(model, run, offered, site):
    assert offered(tools="core") == {"shell_exec", *site.stdio("--tools", "core").tools()}
    assert "background" not in model.offered()["run_command"]["parameters"]["properties"]
    assert offered(tools=["add", "today"], include_shell=False) == {"add", "today"}
    site.write("keep", "me")
    model.plays(call("delete_file", path="keep"), "Oh.")
    assert "Unknown tool 'delete_file'" in run(tools="core").tool_calls_made[0].result
    assert site.read("keep") == b"me"


def test_read_only_withholds_all_that_could_change_something(model, run, offered, gitea, site):
    own = [own_tool(print, "look", read_only=True), own_tool(print, "touch")]
    names = offered(tools="read_file,write_file", extra_tools=own, MCP_READ_ONLY="on", **gitea)
    assert names == {"look", "read_file", "list_issues", "read_issue"}
    model.plays(call("write_file", path="f", content=""), call("shell_exec", command="git init"), "Oh.")
    assert "read-only" in run(tools="core").tool_calls_made[0].result
    assert snapshot(site.ws) == {}


def test_mcp_tools_limits_the_bridge(offered, gitea):
    assert offered(tools="core", MCP_TOOLS="read_file,add", **gitea) == {"read_file"}
    assert offered(MCP_TOOLS="shell,gitea") == {"shell_exec", *GITEA}


def test_a_tool_of_one_s_own_takes_the_place_of_handyman_s(model, run):
    model.plays(call("read_file"), "Done.")
    assert run(tools="core", extra_tools=[own_tool(lambda: "mine", "read_file")]).tool_calls_made[0].ok
    assert model.said("tool") == ["mine"]


def test_every_call_is_in_the_call_log_once(model, run):
    model.plays(call("lookup", word="a"), call("shell_exec", command="nope"), call("add", a=1, b=2), "Done.")
    run(tools="add", extra_tools=[own_tool(lambda word: f"found {word}", word="string")])
    with closing(sqlite3.connect(load_settings().state_dir / "calls.db")) as db:
        rows = db.execute("SELECT tool, state, arguments, result FROM calls ORDER BY started").fetchall()
    assert [row[:2] for row in rows] == [("lookup", "ok"), ("shell_exec", "failed"), ("add", "ok")]
    assert (json.loads(rows[0][2]), rows[0][3]) == ({"word": "a"}, "found a")


def test_a_schema_is_sent_in_a_form_that_local_runtimes_accept(model, offered):
    schema = {
        "properties": {"id": {"$ref": "#/$defs/Id"}},
        "$defs": {"Id": {"type": "string", "pattern": "x"}},
    }
    offered(extra_tools=[MCPToolDef("find", "Find.", schema, print)])
    assert model.offered()["find"]["parameters"] == {
        "type": "object",
        "properties": {"id": {"type": "string"}},
    }


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"tools": "croe"}, "Did you mean 'core'"),
        ({"max_rounds": 0}, "at least 1"),
        ({"extra_tools": [own_tool(print), own_tool(print)]}, "two tools are named 'lookup'"),
        ({"extra_tools": [own_tool(print, "two words")]}, "'two words'"),
        ({"extra_tools": [own_tool("print")]}, "must be a function"),
        ({"extra_tools": [MCPToolDef("a", "A.", {"city": {"type": "string"}}, print)]}, '"properties"'),
        ({"extra_tools": [MCPToolDef("a", "A.", ["city"], print)]}, '"parameters" must be an object'),
        ({"OLLAMA_NUM_CTX": "big"}, "OLLAMA_NUM_CTX"),
        ({"env_file": "missing.env"}, "missing.env"),
        ({"mcp_config": "missing.json"}, "missing.json"),
    ],
)
def test_a_wrong_set_up_is_raised_with_its_cause(run, options, complaint):
    with pytest.raises(HandymanError, match=complaint):
        run(**options)


def test_settings_come_from_an_env_file(model, run, site):
    (site.out / "my.env").write_bytes(b"\xef\xbb\xbfOLLAMA_MODEL=from-file\r\n")
    model.plays("Hello.")
    run(env_file="my.env")
    assert model.requests[0]["model"] == "from-file"


def test_in_the_home_folder_only_tools_that_need_a_workspace_are_refused(offered, site, gitea, monkeypatch):
    monkeypatch.chdir(site.home)
    monkeypatch.delenv("MCP_BASE_DIR")
    own = [own_tool(print)]
    assert offered(include_shell=False, tools="add", extra_tools=own, **gitea) == {"add", "lookup", *GITEA}
    with pytest.raises(HandymanError, match=r"shell_exec needs a workspace.*include_shell=False.*too wide"):
        offered()
    with pytest.raises(HandymanError, match="read_file needs a workspace"):
        offered(include_shell=False, tools="read_file")
    assert "shell_exec" in offered(base_dir=site.ws)
    assert snapshot(site.home) == {}


def test_a_child_server_s_tools_are_offered_repaired_and_ended(model, run, offered, site):
    marker = unique_seconds()
    shelf = {"command": sys.executable, "args": [str(Path(__file__).with_name("child.py")), marker]}
    config = site.out / "mcp.json"
    config.write_text(json.dumps({"mcpServers": {"shelf": shelf}}))
    model.plays(call("shelf__peek", row="2"), call("shelf__sweep", only=""), call("shelf__peek"), "Jam.")
    peeked, swept, wrong = run(mcp_config=config).tool_calls_made
    assert set(model.offered()) == {"shell_exec", "shelf__peek", "shelf__sweep"}
    assert (peeked.result, swept.result, wrong.ok) == ("row 2 holds jam", "swept ''", False)
    assert processes_with(marker) == []
    assert offered(mcp_config=config, MCP_READ_ONLY="on") == {"shelf__peek"}


def test_chat_offers_small_and_what_the_user_added(model, site, gitea):
    model.plays("Hello.")
    site.cli("chat", "Hi", "--toolbox", FIXTURE_TOOLBOX, OLLAMA_NUM_CTX=100_000, **model.variables, **gitea)
    added = {tool["name"] for tool in json.loads((FIXTURE_TOOLBOX / "tools.json").read_text())["tools"]}
    assert set(model.offered()) == {*site.stdio("--tools", "small").tools(), *GITEA, *added}


def test_shell_exec_runs_a_program_with_its_arguments_as_they_are(shell, site):
    site.write("two words.txt", "a | b\n")
    assert shell("grep -c '|' \"two words.txt\"").result == "Exit code: 0\nstdout:\n1"
    assert shell("echo $HOME * '$(pwd)' \\; #").result.endswith("\n$HOME * $(pwd) ; #")
    failed = shell("cat missing")
    assert not failed.ok
    assert "Exit code: 1" in failed.result


@pytest.mark.parametrize(
    "command",
    [
        *("rm f", "./ls", "/bin/ls", "A=b ls", "sh -c ls", " ", "ls 'open", "ls \0"),
        *("ls; rm f", "ls && rm f", "ls | wc", "echo x >f", "echo `rm f`", "echo $(rm f)", "ls .\nrm f"),
    ],
)
def test_anything_else_is_refused_with_the_list(shell, site, command):
    site.write("f", "kept")
    record = shell(command)
    assert not record.ok
    assert "Nothing ran. Allowed programs (MCP_SHELL_ALLOW): make, pytest, git" in record.result
    assert site.read("f") == b"kept"


def test_the_list_and_the_timeout_can_be_set(shell, model):
    assert "'ls' is not allowed" in shell("ls", MCP_SHELL_ALLOW="sleep, nosuchprogram").result
    assert "Programs: sleep, nosuchprogram." in model.offered()["shell_exec"]["description"]
    assert "nosuchprogram" in shell("nosuchprogram").result
    seconds = unique_seconds()
    record = shell(f"sleep {seconds}", MCP_BRIDGE_TIMEOUT=3)
    assert "Timed out" in record.result
    assert "MCP_BRIDGE_TIMEOUT" in record.result
    assert processes_with(seconds) == []


def test_shell_exec_runs_in_the_sandbox_and_so_does_git(shell, site):
    (site.out / "private").write_text("not for the model")
    assert "No such file" in shell(f"cat {site.out}/private").result
    site.git("init")
    site.write("new", "")
    assert "?? new" in shell("git status --short").result
    assert "MCP_SANDBOX_GIT=write" in shell("git add new").result
    assert shell("git add new", MCP_SANDBOX_GIT="write").ok


def test_the_catalogue_describes_only_what_the_bridge_can_call(model, run):
    model.plays(call("describe_tools"), "Done.")
    catalogue = run(tools="describe_tools,add").tool_calls_made[0].result
    assert "MCP_CALL: add" in catalogue
    assert "read_file" not in catalogue
