"""Raw messages, over both transports."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.harness import FIXTURE_TOOLBOX, MODERN, MODERN_META, StdioClient, message, tool_call

LEGACY = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
LIMIT = 16 * 1024 * 1024


@pytest.fixture(params=["stdio", "http"])
def server(request, site):
    return getattr(site, request.param)("--toolbox", FIXTURE_TOOLBOX)


def answer(server, body, request_id=None, version=None):
    """The response to anything at all. Over HTTP, `version` goes in the header."""
    if isinstance(server, StdioClient):
        server.send(body)
        return server.receive(request_id)
    return server.post(body, {"MCP-Protocol-Version": version} if version else None).json()


@pytest.mark.parametrize("version", LEGACY)
def test_each_legacy_revision_is_served(server, version):
    result = server.request("initialize", {"protocolVersion": version, "capabilities": {}})["result"]
    assert (result["protocolVersion"], result["serverInfo"]["name"]) == (version, "handyman")
    assert result["capabilities"]["tools"] == {}
    assert answer(server, message("ping"), 1, version) == {"jsonrpc": "2.0", "id": 1, "result": {}}
    assert list(answer(server, message("tools/list"), 1, version)["result"]) == ["tools"]

    def block(tool):
        return answer(server, tool_call(tool), 1, version)["result"]["content"][0]["type"]

    assert block("test_audio_content") == ("audio" if version >= "2025-03-26" else "text")
    assert block("link") == ("resource_link" if version >= "2025-06-18" else "text")

    batch = [tool_call("add", {"a": 1, "b": 2}, "a"), message("notifications/initialized", None, None), 7]
    replies = answer(server, [*batch, message("initialize", {}, "b")], None, version)
    if version == "2025-03-26":
        assert replies[0] == {
            "jsonrpc": "2.0",
            "id": "a",
            "result": {"content": [{"type": "text", "text": "3"}]},
        }
        assert [(r.get("id"), r["error"]["code"]) for r in replies[1:]] == [(None, -32600), ("b", -32600)]
    else:
        assert replies["error"]["code"] == -32600


def test_any_other_version_is_offered_the_newest_legacy_one(server):
    for params in (None, {"protocolVersion": MODERN}, {"protocolVersion": ["x"]}):
        assert server.request("initialize", params)["result"]["protocolVersion"] == "2025-11-25"


def test_ids_come_back_with_their_type(server):
    for request_id in (0, "0", "", -1, 2**60, "é"):
        echoed = answer(server, message("ping", None, request_id), request_id)["id"]
        assert (echoed, type(echoed)) == (request_id, type(request_id))


def nested(depth):
    """A request with JSON of this depth."""
    return message("ping", {"x": json.loads("[" * (depth - 2) + "]" * (depth - 2))})


BAD = [
    (b"{not json", None, -32700),
    (b'{"jsonrpc":"2.0","id":1,"method":"\xff"}', None, -32700),
    (b'{"jsonrpc":"2.0","id":1,"method":"ping","params":{"x":NaN}}', None, -32700),
    (b"[" * 100_000, None, -32600),
    (nested(65), 1, -32600),
    (b"[]", None, -32600),
    (b'"ping"', None, -32600),
    (b'{"jsonrpc":"2.0","id":null,"method":"ping"}', None, -32600),
    (b'{"jsonrpc":"2.0","id":true,"method":"ping"}', None, -32600),
    (b'{"jsonrpc":"2.0","id":1,"method":5}', 1, -32600),
    (b'{"id":1,"method":"ping"}', 1, -32600),
    (message("ping", [1]), 1, -32602),
    (message("no/such\ud800"), 1, -32601),
    (message("tools/call"), 1, -32602),
    (message("tools/call", {"name": "add", "arguments": [1]}), 1, -32602),
    (message("tools/list", {"cursor": "x"}), 1, -32602),
]


def test_a_bad_message_gets_its_error_and_the_server_goes_on(server):
    for body, request_id, code in BAD:
        response = answer(server, body, request_id)
        assert response["error"]["code"] == code, body
        assert response.get("id", "absent") == (request_id or "absent")
    assert answer(server, nested(64), 1)["result"] == {}
    assert answer(server, b"\xef\xbb\xbf" + json.dumps(message("ping")).encode() + b"\r", 1)["result"] == {}


def test_the_request_limit_holds_from_both_sides(server):
    ping = json.dumps(message("ping")).encode()
    assert answer(server, ping.ljust(LIMIT), 1)["result"] == {}
    for size in (LIMIT + 1, 2 * LIMIT):
        assert "16 MiB" in answer(server, ping.ljust(size))["error"]["message"]
    assert server.ok("add", a=1, b=2) == "3"


def test_the_257th_call_in_flight_is_refused_and_cancelling_makes_room(site):
    server = site.stdio("--toolbox", FIXTURE_TOOLBOX)
    for number in range(255):
        server.send(tool_call("wait", {}, number))
    server.ok("ping")
    server.send(tool_call("wait", {}, 255))
    assert "256 calls" in server.request("ping")["error"]["message"]
    server.send(message("notifications/cancelled", {"requestId": 7}, None))
    assert any("result" in server.request("ping") for _ in range(3))


def test_modern_requests_describe_themselves(site):
    server = site.stdio()
    found = server.request("server/discover", {"_meta": MODERN_META})["result"]
    assert set(found["supportedVersions"]) == {*LEGACY, MODERN}
    listing = server.request("tools/list", {"_meta": MODERN_META})["result"]
    for result in (found, listing):
        assert (result["resultType"], result["ttlMs"], result["cacheScope"]) == ("complete", 0, "private")
        assert result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"] == "handyman"
    assert server.request("server/discover")["error"]["code"] == -32602
    for method in ("initialize", "ping"):
        assert server.request(method, {"_meta": MODERN_META})["error"]["code"] == -32601
    future = {**MODERN_META, "io.modelcontextprotocol/protocolVersion": "2099-01-01"}
    error = server.request("tools/list", {"_meta": future})["error"]
    assert (error["code"], error["data"]) == (-32022, {"supported": [MODERN], "requested": "2099-01-01"})
    assert server.request("ping")["result"] == {}


def test_progress_rises_and_comes_before_the_response(site):
    server = site.stdio("--toolbox", FIXTURE_TOOLBOX)
    server.ok("test_tool_with_progress")
    server.exchange(tool_call("test_tool_with_progress", _meta={"progressToken": 0}))
    sent = [json.loads(line).get("params") for line in server.lines[1:]]
    assert sent == [*({"progressToken": 0, "progress": n, "total": 100} for n in (0, 50, 100)), None]


VALUES = st.none() | st.booleans() | st.integers() | st.text(max_size=3) | st.just([]) | st.just({"a": {}})
PARAMS = st.fixed_dictionaries(
    {},
    optional={
        "name": st.just("add") | VALUES,
        "_meta": st.just(MODERN_META)
        | st.dictionaries(st.sampled_from([*MODERN_META, "progressToken"]), VALUES),
        **dict.fromkeys(["arguments", "cursor", "protocolVersion", "uri"], VALUES),
    },
)
METHODS = ["initialize", "server/discover", "tools/list", "tools/call", "resources/read", "prompts/get", ""]


@given(method=st.sampled_from(METHODS), params=PARAMS | VALUES)
def test_no_request_causes_an_internal_error(server, method, params):
    response = server.request(method, params)
    assert ("result" in response) != ("error" in response)
    assert response.get("error", {}).get("code") != -32603
