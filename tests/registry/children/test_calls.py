"""What passes between a client and a child."""

import asyncio
import json

import pytest
from mcp import Client

from tests.harness import MODERN, looks_failed, message, tool_call, wait_until
from tests.registry.children.servers import configured, listed, received, scripted, sdk

IMAGE = {"type": "image", "data": "AAAA", "mimeType": "image/png"}


def text(value):
    return {"type": "text", "text": value}


@pytest.fixture
def parent(site):
    return site.stdio(*configured(site, kid=scripted()))


@pytest.mark.parametrize("trait", ["2024-11-05", "2025-03-26", "2025-11-25", "modern", "noisy"])
def test_a_child_is_listed_page_by_page_and_called(site, trait):
    parent = site.stdio(*configured(site, kid=scripted(trait)))
    answer = parent.call("kid__echo", a=1)
    assert json.loads(answer.text) == ["echo", {"a": 1}]
    assert not looks_failed(answer.result)
    assert {"read_file", "kid__echo", "kid__flood"} <= parent.tools().keys()
    assert len(received(site, "notifications/initialized")) == (trait != "modern")


@pytest.mark.parametrize(("era", "version"), [("legacy", "2025-11-25"), ("modern", MODERN)])
def test_the_official_client_reaches_an_official_server_over_http(site, era, version):
    web = site.http(*configured(site, sdk=sdk(era)))
    steps = []

    async def progress(*step):
        steps.append(step)

    async def use():
        async with Client(web.url) as client:
            tree = {"label": "a", "children": [{"label": "b"}]}
            result = await client.call_tool(
                "sdk__count", {"tree": tree, "note": None}, progress_callback=progress
            )
            return result, {tool.name: tool for tool in (await client.list_tools()).tools}

    result, tools = asyncio.run(use())
    assert result.content[0].text == f"1 at {version}"
    assert steps == [(1, 2, "half")]
    properties = tools["sdk__count"].input_schema["properties"]
    assert properties["note"] == {"type": "string"}
    assert properties["tree"]["properties"]["children"] == {"type": "array", "items": {"type": "object"}}


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_a_cancellation_stops_the_childs_work(site, era):
    parent = site.stdio(*configured(site, sdk=sdk(era)))
    parent.send(tool_call("sdk__linger", request_id="slow"))
    wait_until((site.out / "started").exists)
    parent.send(message("notifications/cancelled", {"requestId": "slow"}, None))
    wait_until((site.out / "cancelled").exists)
    assert parent.ok("sdk__count", tree={"label": "a"}).startswith("0 at")


def test_arguments_arrive_exactly_as_sent(site):
    schema = {"properties": {"path": {"type": "string"}, "n": {"type": "integer", "minimum": 1}}}
    (site.out / "tools.json").write_text(json.dumps([{"name": "take it/all", "inputSchema": schema}]))
    parent = site.stdio(*configured(site, **{"my kid": scripted()}))
    arguments = {"file_path": "", "n": 0, "ctx": None, "self": [], "big": 2**70, "s": '{"a": 1}\r\n\u2028é😀'}
    assert json.loads(parent.ok("my_kid__take_it_all", **arguments)) == ["take it/all", arguments]


@pytest.mark.parametrize("value", [b"1e999", b'"\\ud800"'])
def test_an_argument_that_cannot_be_sent_intact_is_refused(site, parent, value):
    parent.send(json.dumps(tool_call("kid__echo", {"a": "X"})).encode().replace(b'"X"', value))
    assert "did not run" in parent.receive(1)["result"]["content"][0]["text"]
    assert not received(site, "tools/call")


def test_results_are_passed_on_and_put_right(parent):
    parent.request("initialize", {"protocolVersion": "2025-11-25"})
    blocks = [
        text("hi"),
        IMAGE,
        {"type": "audio", "data": "AAAA", "mimeType": "audio/wav"},
        {"type": "resource", "resource": {"uri": "a:b", "text": "body"}},
        {"type": "resource", "resource": {"uri": "a:c", "blob": "AAAA", "mimeType": "x/y"}},
        {"type": "resource_link", "uri": "a:b", "name": "b"},
    ]
    cases = [
        ({"content": blocks, "isError": False, "structuredContent": {"a": 1}}, {"content": blocks}),
        (
            {"content": [text("no"), IMAGE], "isError": True},
            {"content": [text("no"), IMAGE], "isError": True},
        ),
        ({"content": [], "structuredContent": {"a": float("nan")}}, {"content": [text('{"a":null}')]}),
        ({"content": [{"type": "image"}, 5]}, {"content": [text('{"type":"image"}'), text("5")]}),
        ({"content": "bare"}, {"content": [text("bare")]}),
        ({}, {"content": [text("Done.")]}),
    ]
    for given, expected in cases:
        assert parent.call("kid__reply", result=json.dumps(given)).result == expected
    assert "no reason" in parent.fails("kid__reply", result='{"isError": true}')
    assert "answer from the user" in parent.fails("kid__reply", result='{"resultType": "input_required"}')
    assert parent.fails("kid__refuse") == "Server 'kid' refused tools/call: not today."


def test_a_long_result_is_cut_and_says_so(parent):
    cut = parent.ok("kid__reply", result=json.dumps({"content": [text("line\n" * 400_000), text("more")]}))
    assert len(cut) < 24_100
    assert "more characters" in cut
    assert "1 more text block" in cut


def test_a_childs_own_requests_are_answered(parent):
    assert json.loads(parent.ok("kid__ask", method="ping"))["result"] == {}
    assert json.loads(parent.ok("kid__ask", method="roots/list"))["error"]["code"] == -32601


def test_a_changed_list_is_fetched_again(parent):
    parent.ok("kid__grow")
    assert "kid__new" in parent.tools()


def test_an_unknown_tool_of_a_child_gets_the_nearest(parent):
    error = parent.request("tools/call", {"name": "kid__ecko"})["error"]
    assert "Did you mean 'kid__echo'?" in error["message"]


def test_read_only_keeps_only_the_tools_that_say_so(site):
    options = (*configured(site, kid=scripted()), "--read-only")
    assert [name for name in listed(site, *options) if "__" in name] == ["kid__echo"]
    assert "read-only" in site.cli("call", "kid__about", *options).stderr
    assert not received(site, "tools/call")


@pytest.mark.parametrize(
    ("selection", "sources"),
    [
        ("children", {"kid", "files"}),
        ("kid", {"kid"}),
        ("files__", {"files"}),
        ("files", {""}),
        ("standard", {"", "kid", "files"}),
        ("kid__echo,add", {"", "kid"}),
    ],
)
def test_tools_selects_among_the_children_and_starts_no_others(site, selection, sources):
    names = listed(site, *configured(site, kid=scripted(), files=scripted()), "--tools", selection)
    assert {name.rpartition("__")[0] for name in names} == sources
    assert len(received(site, "initialize")) == len(sources - {""})


def test_a_child_that_tools_leaves_out_cannot_be_called(site):
    done = site.cli("call", "kid__echo", *configured(site, kid=scripted()), "--tools", "core")
    assert (done.returncode, received(site, "initialize")) == (2, [])
    assert "--tools" in done.stderr


def test_the_url_selects_one_server(site):
    web = site.http(*configured(site, a=scripted(), b=scripted()))
    web.ok("a__echo")
    tools = web.post(message("tools/list"), query="?tools=a").json()["result"]["tools"]
    assert {tool["name"][:3] for tool in tools} == {"a__"}
    assert "?tools=" in web.post(tool_call("b__echo"), query="?tools=a").json()["error"]["message"]


def test_embedded_files_share_one_cap_and_blank_text_does_not_hide_the_answer(site):
    server = site.stdio(*configured(site, kid=scripted()), MCP_MAX_RESULT_CHARS=5000)
    file = {"type": "resource", "resource": {"uri": "file:///a", "text": "line\n" * 900}}
    blocks = server.call("kid__reply", result=json.dumps({"content": [file] * 10})).result["content"]
    assert len(blocks) == 10
    assert sum(len(block["resource"]["text"]) for block in blocks) <= 5000
    blank = {"content": [{"type": "text", "text": ""}], "structuredContent": {"a": 1}}
    assert '{"a":1}' in str(server.call("kid__reply", result=json.dumps(blank)).result)
