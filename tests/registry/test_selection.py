import json

from tests.harness import FIXTURE_TOOLBOX, ROOT, message, tool_call

MANIFEST = json.loads((ROOT / "tools.json").read_text())


def listed(web, query):
    return [tool["name"] for tool in web.post(message("tools/list"), query=query).json()["result"]["tools"]]


def refusal(web, tool, query=""):
    return web.post(tool_call(tool), query=query).json()["error"]["message"]


def test_the_url_picks_profiles_toolsets_and_tools_for_listing_and_calling(web):
    assert set(listed(web, "?tools=core")) == set(MANIFEST["profiles"]["core"]["tools"])
    assert listed(web, "?tools=history,%20add") == ["add", "list_edits", "undo_edit"]
    assert listed(web, "?tools=") == listed(web, "?tools=standard")
    assert "?tools=" in refusal(web, "today", "?tools=core")
    assert "Did you mean 'core'?" in refusal(web, "today", "?tools=cor")


def test_a_tool_that_is_not_listed_by_default_can_still_be_called(server):
    assert "ping" not in server.tools()
    assert json.loads(server.ok("ping"))["name"] == "handyman"


def test_the_url_cannot_widen_what_the_operator_permits(site):
    web = site.http("--tools", "basics,read_file")
    assert listed(web, "") == listed(web, "?tools=all") == ["today", "add", "read_file"]
    assert "MCP_TOOLS" in refusal(web, "write_file", "?tools=write_file")


def test_read_only_leaves_only_the_tools_that_say_they_are(site):
    web = site.http("--read-only", "--toolbox", FIXTURE_TOOLBOX)
    safe = {t["name"] for t in MANIFEST["tools"] if t["annotations"]["readOnlyHint"]} | {"echo"}
    assert {"read_file", "echo"} <= set(listed(web, "?tools=all")) <= safe
    for tool in ("write_file", "run_command", "undo_edit", "crash"):
        assert "read-only" in refusal(web, tool, "?tools=all")


def test_background_is_offered_only_beside_get_job(site):
    def parameters(tools):
        return site.stdio("--tools", tools).tools()["run_command"]["inputSchema"]["properties"]

    assert "background" not in parameters("core")
    assert "background" in parameters("core,get_job")


def test_a_result_is_cut_at_a_line_at_the_profiles_cap(site):
    for tools, variables, cap in [
        ("fixtures", {}, 24_000),
        ("core,fixtures", {}, 4000),
        ("core,fixtures", {"MCP_MAX_RESULT_CHARS": 9000}, 9000),
    ]:
        text = site.stdio("--toolbox", FIXTURE_TOOLBOX, "--tools", tools, **variables).ok("lines", count=9999)
        *kept, notice = text.split("\n")
        assert cap - 100 < len(text) <= cap
        assert kept == [f"line {number}" for number in range(len(kept))]
        assert notice.startswith("[Cut: ")


def test_a_json_result_is_cut_inside_its_fields(site):
    server = site.stdio("--toolbox", FIXTURE_TOOLBOX, MCP_MAX_RESULT_CHARS=1000)
    text = server.ok("echo", content="start" + '"\n' * 5000 + "end", patterns=["x"] * 999, limit=7)
    result = json.loads(text)
    assert len(text) <= 1000
    assert (result["content"][:5], result["content"][-3:], result["limit"]) == ("start", "end", 7)
    assert "cut" in result["content"]
    assert "cut" in result["patterns"][-1]
