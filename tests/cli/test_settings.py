import dataclasses
import re

import pytest

from handyman.settings.schema import Settings
from tests.harness import ROOT

VARIABLES = {name for field in dataclasses.fields(Settings) for name in field.metadata.get("variables", ())}


def names(done):
    return re.findall(r"^(\w+)\(", done.stdout, re.MULTILINE)


@pytest.fixture
def env_file(site):
    path = site.home / ".config/handyman/.env"
    path.parent.mkdir(parents=True)
    return path


def test_a_flag_beats_the_environment_which_beats_the_env_file(site, env_file):
    env_file.write_text("MCP_TOOLS=add\n")
    assert names(site.cli("tools")) == ["add"]
    assert names(site.cli("tools", MCP_TOOLS="")) == ["add"]
    assert names(site.cli("tools", MCP_TOOLS="today")) == ["today"]
    assert names(site.cli("--tools", "ping", "tools", MCP_TOOLS="today")) == ["ping"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_an_env_file_may_be_saved_by_any_editor(site, env_file, encoding):
    (env_file.parent / "café").mkdir()
    text = 'MCP_BASE_DIR="café"\r\n\r\n# a comment\r\nexport MCP_TOOLS = list_files, add # why'
    env_file.write_bytes(text.encode(encoding))
    assert site.cli("call", "list_files", MCP_BASE_DIR=None).stdout == ". is empty.\n"
    assert names(site.cli("tools")) == ["add", "list_files"]


def test_a_line_that_cannot_be_read_stops_start_up(site, env_file):
    env_file.write_text("MCP_TOOLS=add\n\nMCP_READ_ONLY on\n")
    assert site.cli("tools").stderr == f"handyman: {env_file}, line 3: expected NAME=value.\n"
    assert "missing.env" in site.cli("tools", "--env-file", "missing.env").stderr


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("MCP_PORT", "80a"),
        ("MCP_PORT", "65536"),
        ("MCP_READ_ONLY", "maybe"),
        ("MCP_BRIDGE_TIMEOUT", "inf"),
        ("MCP_SANDBOX_GIT", "on"),
        ("MCP_TOOLS", "cor"),
        ("MCP_BASE_DIR", "/no/such/folder"),
        ("MCP_STATE_DIR", "../ws/state"),
        ("MCP_ALLOWED_ORIGINS", "*"),
        ("MCP_TOKEN", "zq81 x"),
    ],
)
def test_a_bad_value_stops_start_up_with_one_line_that_names_it(site, name, value):
    done = site.cli("--stdio", **{name: value})
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert name in done.stderr
    assert "zq81" not in done.stderr


@pytest.mark.parametrize(("folder", "cause"), [("café", "LANG=C.UTF-8"), ("a\0", "NUL")])
def test_so_does_a_path_that_the_system_cannot_take(site, env_file, folder, cause):
    env_file.write_text(f"MCP_CACHE_DIR={folder}\n", "utf-8")
    done = site.cli("tools", LC_ALL="C", PYTHONUTF8=0)
    assert (done.returncode, "MCP_CACHE_DIR" in done.stderr, cause in done.stderr) == (2, True, True)


@pytest.mark.parametrize(("value", "writes"), [("ON", False), ("y", False), ("False", True), ("n", True)])
def test_a_switch_has_several_spellings(site, value, writes):
    assert ("write_file" in names(site.cli("tools", MCP_READ_ONLY=value))) == writes


def test_a_mistyped_name_gets_a_warning(site):
    done = site.cli("tools", MCP_READONLY="on", MCP_OF_ANOTHER_PROGRAM="1")
    assert done.stderr == "WARNING: MCP_READONLY is not a setting. Did you mean 'MCP_READ_ONLY'?\n"


def test_in_the_env_file_so_does_one_without_our_prefix(site, env_file):
    env_file.write_text("ollama_model=tiny\nOPENAI_API_KEY=for-a-toolbox\n")
    done = site.cli("tools", OLLAMA_MODELS="/models")
    assert done.stderr == "WARNING: ollama_model is not a setting. Did you mean 'OLLAMA_MODEL'?\n"


def test_the_workspaces_own_env_file_is_loaded_only_when_asked_and_then_with_a_warning(site):
    file = site.write(".env", "MCP_TOOLS=add\n")
    assert len(names(site.cli("tools", cwd=site.ws, MCP_BASE_DIR=None))) > 1
    asked = site.cli("tools", "--env-file", file)
    assert names(asked) == ["add"]
    assert "inside the workspace" in asked.stderr


def test_the_home_and_the_root_are_never_the_workspace_by_default(site):
    for folder in (site.home, "/"):
        assert "--base-dir" in site.cli("tools", cwd=folder, MCP_BASE_DIR=None).stderr
    site.write("a", "")
    assert site.cli("call", "list_files", MCP_BASE_DIR=None, WORKSPACE_ROOT=site.ws).stdout == "a\n"


def test_a_home_chosen_as_the_workspace_still_hides_the_state(site):
    server = site.stdio(MCP_BASE_DIR=site.home, MCP_STATE_DIR=None)
    server.ok("write_file", path="a", content="x")
    assert "hidden" in server.fails("list_files", path=".local/state/handyman")
    assert "journal" not in server.call("run_command", command="mv .local x; find .").text
    assert list(site.home.glob(".local/state/handyman/*/journal.db"))
    assert "MCP_STATE_DIR" in server.log


def test_the_example_env_file_has_every_setting_and_loads_as_it_stands(site):
    example = ROOT / ".env.example"
    assert set(re.findall(r"^#? ?([A-Z_]+)=", example.read_text(), re.MULTILINE)) == VARIABLES
    assert site.cli("tools", "--env-file", example).stdout == site.cli("tools").stdout


def test_the_manual_has_every_setting():
    assert set(re.findall("`([A-Z_]+)`", (ROOT / "docs/settings.md").read_text())) >= VARIABLES
