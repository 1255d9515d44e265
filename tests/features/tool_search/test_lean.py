import json
import sys
from pathlib import Path
from statistics import mean

import pytest

from handyman.text.clip import compact_json
from tests.bridge.helpers import call
from tests.features.tool_search.helpers import OllamaDev, calls_in, found_in
from tests.harness import FIXTURE_TOOLBOX, looks_failed, message, tool_call

HERE = Path(__file__).parent


@pytest.fixture
def lean(site):
    return site.stdio("--tools", "lean", "--toolbox", FIXTURE_TOOLBOX)


def refusal(client, name):
    return client.request("tools/call", {"name": name, "arguments": {"name": "today"}})["error"]["message"]


def test_the_whole_list_is_two_tools_in_under_1000_characters(lean):
    assert list(lean.tools()) == ["find_tools", "use_tool"]
    assert len(compact_json(lean.request("tools/list")["result"])) < 1000


def test_a_tool_is_found_with_its_schema_and_then_used_with_the_usual_repairs(site, lean, server):
    answer = lean.call("find_tools", query="create a new file")
    assert not looks_failed(answer.result)
    assert len(found_in(answer.text)) == 5
    schema = answer.text.partition("\nwrite_file: ")[2].split("\n")[1]
    assert json.loads(schema) == server.tools()["write_file"]["inputSchema"]
    lean.ok("use_tool", name="write_file", arguments='{"file_path": "a.txt", "content": "1"}')
    assert site.read("a.txt") == b"1"


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("test_multiple_content_types", {}),
        ("test_error_handling", {}),
        ("lines", {"count": 5000}),
        ("add", {"a": 1, "b": 2, "c": 3}),
        ("read_file", {}),
    ],
)
def test_a_result_is_passed_on_as_it_is(lean, name, arguments):
    assert lean.call("use_tool", name=name, arguments=arguments) == lean.call(name, **arguments)


def test_progress_is_passed_on(lean):
    lean.exchange(tool_call("use_tool", {"name": "test_tool_with_progress"}, _meta={"progressToken": "p"}))
    assert lean.receive()["params"]["progressToken"] == "p"


def test_in_a_url_it_reaches_every_permitted_tool_and_keeps_its_cap(site, web):
    site.write("long.txt", ("word " * 30 + "\n") * 100)
    client = OllamaDev(web, "?tools=lean")
    assert list(client.tools()) == ["find_tools", "use_tool"]
    read = client.says('MCP_CALL: use_tool | {"name": "read_file", "arguments": {"path": "long.txt"}}')
    assert 3000 < len(read.text) <= 4000 < len(web.ok("read_file", path="long.txt"))
    direct = web.post(tool_call("today"), query="?tools=lean").json()
    assert "through use_tool" in direct["error"]["message"]


def test_the_catalogue_shows_calls_that_work_under_lean(web):
    client = OllamaDev(web, "?tools=lean")
    line = 'MCP_CALL: use_tool | {"name": "describe_tools", "arguments": {"category": "add"}}'
    catalogue = client.says(line).text
    assert calls_in(catalogue)[0][0] == "use_tool"
    assert client.says(catalogue).text == "5"


@pytest.mark.parametrize("options", [(), ("--tools", "all")])
def test_use_tool_exists_only_under_lean(site, options):
    web = site.http(*options)
    assert "use_tool" not in web.tools()
    assert "use_tool" not in OllamaDev(web, "?tools=all,finder").tools()
    assert "only under the lean profile" in refusal(web, "use_tool")
    assert "only under the lean profile" in web.post(message("tools/list"), query="?tools=use_tool").text
    assert "use_tool" in OllamaDev(web, "?tools=lean").tools()
    assert "use_tool" not in web.ok("find_tools", query="call any tool")


def test_it_cannot_call_itself_and_a_wrong_name_gets_the_nearest(lean):
    assert "itself" in lean.fails("use_tool", name="use_tool", arguments={"name": "today"})
    assert "Did you mean 'read_file'?" in lean.fails("use_tool", name="read_fil")


def test_further_names_beside_lean_are_all_that_it_permits(site):
    server = site.stdio("--tools", "lean,files")
    server.ok("use_tool", name="list_files")
    assert "--tools" in server.fails("use_tool", name="run_command", arguments={"command": "touch x"})
    assert not (site.ws / "x").exists()
    assert set(found_in(server.ok("find_tools", query="run a shell command on a file"))) <= set(
        server.tools()
    )


def test_a_url_cannot_bring_lean_to_a_server_that_left_it_out(site):
    web = site.http("--tools", "files")
    assert OllamaDev(web, "?tools=lean").tools() == {}
    assert "error" in web.post(tool_call("use_tool", {"name": "today"}), query="?tools=lean,all").json()


def test_on_a_read_only_server_it_reaches_the_read_only_tools_and_is_one_itself(site):
    site.write("a.txt", "kept")
    server = site.stdio("--tools", "lean", "--read-only")
    hints = server.tools()["use_tool"]["annotations"]
    assert (hints["readOnlyHint"], hints["destructiveHint"]) == (True, False)
    assert "kept" in server.ok("use_tool", name="read_file", arguments={"path": "a.txt"})
    assert "read-only" in server.fails("use_tool", name="delete_file", arguments={"path": "a.txt"})
    assert "delete_file" not in server.ok("find_tools", query="delete a file")
    assert site.read("a.txt") == b"kept"


def test_it_reaches_the_tools_of_another_server(site):
    child = {"command": sys.executable, "args": ["-m", "handyman", "--stdio", "--tools", "add"]}
    child["env"] = site.environment()
    (site.out / "mcp.json").write_text(json.dumps({"mcpServers": {"sums": child}}))
    server = site.stdio("--tools", "lean", "--mcp-config", site.out / "mcp.json")
    assert server.ok("use_tool", name="sums__add", arguments={"a": 1, "b": 2}) == "3"
    assert "sums__add" in found_in(server.ok("find_tools", query="add two numbers"))


def test_words_that_match_nothing_get_the_names_of_all_tools(lean):
    assert "read_file, " in lean.ok("find_tools", query="zzzqqq")


def test_a_small_cap_gives_fewer_tools_and_never_half_a_schema(site):
    text = site.stdio("--tools", "lean", MCP_MAX_RESULT_CHARS=500).ok("find_tools", query="search_files")
    assert found_in(text) == ["search_files"]
    assert text.endswith("context_lines?)")


def hits(site, name):
    """For each request of a set, whether find_tools gives a tool that would serve it."""
    server = site.stdio("--tools", "lean", GITEA_TOKEN="only-to-list-its-tools")
    cases = [line.split(" | ") for line in (HERE / name).read_text().splitlines() if line[0] != "#"]
    assert len(cases) >= 60
    return [
        bool(set(wanted.split()) & set(found_in(server.ok("find_tools", query=request))))
        for wanted, request in cases
    ]


@pytest.mark.parametrize("requests", ["requests.txt", "requests_held_out.txt"])
def test_nine_in_ten_requests_find_their_tool_among_the_first_five(site, requests):
    assert mean(hits(site, requests)) >= 0.9


def test_the_examples_that_it_gives_of_a_query_find_their_tool_first(lean):
    for query, tool in [("edit file", "replace_in_file"), ("search web", "web_search")]:
        assert found_in(lean.ok("find_tools", query=query))[0] == tool


def test_handyman_chat_can_give_its_model_just_these_two(site, model):
    model.plays(call("use_tool", name="add", arguments={"a": 20, "b": 22}), "Done.")
    done = site.cli("chat", "--yes", "--tools", "lean", "What is 20 and 22?", **model.variables)
    assert done.returncode == 0, done.stderr
    assert {"find_tools", "use_tool"} <= set(model.offered()) <= {"find_tools", "use_tool", "shell_exec"}
    assert model.said("tool") == ["42"]
