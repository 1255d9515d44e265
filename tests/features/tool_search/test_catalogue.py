import json

import pytest

from handyman.registry.arguments import prepare
from handyman.registry.manifest import read_manifest
from tests.features.tool_search.helpers import PHASES, OllamaDev, calls_in, whole_catalogue
from tests.features.tool_search.test_profiles import OLLAMADEV
from tests.harness import ROOT, looks_failed

TOOLS = {tool.name: tool for tool in read_manifest(ROOT / "tools.json").tools}


def named(text):
    return [name for name, _ in calls_in(text)]


def test_every_example_is_a_valid_call_that_needs_no_repair(site):
    server = site.stdio("--tools", "all", GITEA_TOKEN="unused", GITEA_URL="http://127.0.0.1:1")
    calls = calls_in(whole_catalogue(server))
    assert sorted(name for name, _ in calls) == sorted(TOOLS.keys() - {"find_tools", "use_tool"})
    for name, arguments in calls:
        assert prepare(TOOLS[name], arguments) == (arguments, []), name


def test_the_ollamadev_catalogue_is_one_answer_that_does_not_look_failed(web):
    answer = OllamaDev(web, "?tools=ollamadev").says("MCP_CALL: describe_tools | {}")
    assert sorted(named(answer.text)) == sorted(OLLAMADEV.split())
    assert not looks_failed(answer.result)


def test_every_tool_of_that_profile_has_real_phases_and_an_example_of_its_own():
    for name in OLLAMADEV.split():
        assert set() < set(TOOLS[name].entry["phases"]) <= set(PHASES), name
        assert "example" in TOOLS[name].entry, name


def test_a_category_is_a_phase_a_toolset_or_a_tool_in_any_case(server):
    for phase in PHASES:
        tagged = {name for name, tool in TOOLS.items() if phase in tool.entry.get("phases", ())}
        assert set(named(server.ok("describe_tools", category=phase.upper()))) == tagged
    assert named(server.ok("describe_tools", category=" Git")) == [
        "git_status_diff",
        "git_commit_checkpoint",
        "git_log",
    ]
    assert server.ok("describe_tools", category="add") == (
        '## basics\n\n`add(a, b)`: Add two numbers.\nMCP_CALL: add | {"a":2,"b":3}'
    )
    assert "Did you mean 'verification'?" in server.fails("describe_tools", category="verfication")


@pytest.mark.parametrize("options", [("--tools", "meta,git"), ("--tools", "ollamadev", "--read-only")])
def test_it_speaks_only_of_what_the_client_can_call(site, options):
    server = site.stdio(*options)
    text = server.ok("describe_tools")
    assert sorted(named(text)) == sorted(server.tools())
    assert "background?" not in text
    assert "There is no category 'files'" in server.fails("describe_tools", category="files")


def test_a_small_cap_pages_the_catalogue_and_loses_nothing(site, server):
    small = site.stdio(MCP_MAX_RESULT_CHARS=2000)
    assert len(small.ok("describe_tools")) <= 2000
    assert whole_catalogue(small) == whole_catalogue(server)


def test_a_users_tool_gets_an_example_from_its_schema(site):
    properties = {
        "city": {"type": "string"},
        "days": {"type": "integer", "minimum": 3},
        "unit": {"type": "string", "enum": ["C", "F"]},
    }
    entry = {"name": "forecast", "module": "m", "toolset": "Sky", "phases": ["design"], "description": "A\nB"}
    entry["inputSchema"] = {"properties": properties, "required": list(properties)}
    (site.out / "tools.json").write_text(json.dumps({"tools": [entry]}))
    server = site.stdio("--toolbox", site.out, "--tools", "Sky,describe_tools")
    assert server.ok("describe_tools", category="design") == (
        "## Sky\n\n`forecast(city, days, unit)`: A B\n"
        'MCP_CALL: forecast | {"city":"<city>","days":3,"unit":"C"}'
    )
    assert "No tool here" in server.ok("describe_tools", category="integration")
