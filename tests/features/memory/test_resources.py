import asyncio

import pytest
from mcp import Client

from tests.features.memory.support import load, store
from tests.harness import MODERN_META, message


def test_the_official_client_attaches_notes_issues_and_the_brief(web):
    store(web, {"a/b 100%?#猫": "Ship on Friday"})
    web.ok("store_issue", key="slow", title="Slow cart", project="my/shop")

    async def attach():
        async with Client(web.url) as client:
            listed = (await client.list_resources()).resources
            texts = [(await client.read_resource(item.uri)).contents[0].text for item in listed]
            templates = (await client.list_resource_templates()).resource_templates
            (prompt,) = (await client.list_prompts()).prompts
            return texts, templates, await client.get_prompt(prompt.name, {"project": "my/shop"})

    texts, templates, prompt = asyncio.run(attach())
    assert texts[0] == "Ship on Friday"
    assert "Title: Slow cart" in texts[1]
    assert templates[0].uri_template == "handyman://notes/{project}/{key}"
    assert "- slow [open] Slow cart" in prompt.messages[0].content.text


@pytest.mark.parametrize(
    "uri", ["handyman://notes/ws/no", "handyman://issues/%0A/x", "handyman://", "file:///a"]
)
def test_a_missing_resource_has_the_code_of_its_era(shared, uri):
    legacy = shared.request("resources/read", {"uri": uri})["error"]
    modern = shared.request("resources/read", {"uri": uri, "_meta": MODERN_META})["error"]
    assert (legacy["code"], modern["code"]) == (-32002, -32602)
    assert legacy["data"] == modern["data"] == {"uri": uri}


@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("resources/read", {}),
        ("resources/list", {"cursor": "x"}),
        ("prompts/get", {"name": "other"}),
        ("prompts/get", {"name": "resume_project", "arguments": {"project": 3}}),
        ("prompts/get", {"name": "resume_project", "arguments": {"project": "two\nlines"}}),
    ],
)
def test_bad_parameters_are_named_so(shared, method, params):
    assert shared.request(method, params)["error"]["code"] == -32602


def test_a_long_list_comes_in_pages(site, server):
    load(site, notes=[{"project": "ws", "key": str(number), "content": "x"} for number in range(600)])
    first = server.request("resources/list")["result"]
    second = server.request("resources/list", {"cursor": first["nextCursor"]})["result"]
    assert len({item["uri"] for item in first["resources"] + second["resources"]}) == 600
    assert "nextCursor" not in second


@pytest.mark.parametrize(
    ("tools", "names"), [("files", []), ("core", ["ws/note"]), ("tracker", ["ws/issue"])]
)
def test_only_what_a_permitted_tool_could_read_is_offered(site, web, tools, names):
    store(web, {"note": "x"})
    web.ok("store_issue", key="issue", title="x")
    limited = site.stdio(MCP_TOOLS=tools)
    for ask in (limited.exchange, lambda body: web.post(body, query=f"?tools={tools}").json()):
        assert [item["name"] for item in ask(message("resources/list"))["result"]["resources"]] == names
        assert ("result" in ask(message("resources/read", {"uri": "handyman://notes/ws/note"}))) == (
            tools == "core"
        )
        assert ask(message("prompts/list"))["result"] == {"prompts": []}
        assert "error" in ask(message("prompts/get", {"name": "resume_project"}))
