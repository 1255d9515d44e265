"""The Messages API, played by a local server from the documented shapes. Anthropic is never contacted."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.features.tool_search.test_suggestions import GOOD, reason_for_none, suggested

REPLY = json.dumps(json.loads(GOOD) | {"arguments": '{"name": "LoginScreen"}'})
OPENING = {"id": "msg_1", "type": "message", "role": "assistant", "model": "cloud", "content": []}
OPENING |= {"stop_reason": None, "stop_sequence": None, "usage": {"input_tokens": 9, "output_tokens": 1}}


def stream(*events):
    return 200, "text/event-stream", "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)


def events(text, stop_reason="end_turn"):
    def block(index, start, deltas):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}

    thinking = [{"type": "thinking_delta", "thinking": "{hm}"}, {"type": "signature_delta", "signature": "s"}]
    pieces = [{"type": "text_delta", "text": text[at : at + 9]} for at in range(0, len(text), 9)]
    return [
        {"type": "message_start", "message": OPENING},
        {"type": "ping"},
        *block(0, {"type": "thinking", "thinking": "", "signature": ""}, thinking),
        *block(1, {"type": "text", "text": ""}, pieces),
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": 9}},
        {"type": "message_stop"},
    ]


def complaint(kind, text):
    return {"type": "error", "error": {"type": kind, "message": text}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, body))
        status, kind, text = self.server.script.pop(0)
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def cloud():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as cloud:
        cloud.script, cloud.requests = [], []
        threading.Thread(target=cloud.serve_forever, args=[0.01], daemon=True).start()
        yield cloud
        cloud.shutdown()


@pytest.fixture
def start(site, cloud, model):
    variables = {"ANTHROPIC_BASE_URL": f"http://127.0.0.1:{cloud.server_port}", **model.variables}
    variables |= {"ANTHROPIC_API_KEY": "the-key", "ANTHROPIC_DEFAULT_MODEL": "cloud"}
    return lambda **changes: site.stdio("--ollamadev", **variables | changes)


@pytest.mark.parametrize("keys", [{}, {"ANTHROPIC_API_KEY": None, "ANTHROPIC_AUTH_TOKEN": "the-key"}])
def test_the_request_has_the_documented_shape_and_the_stream_is_read(start, cloud, model, keys):
    cloud.script.append(stream(*events(REPLY)))
    assert suggested(start(**keys), provider="anthropic") == json.loads(GOOD)
    [(path, headers, body)] = cloud.requests
    assert path == "/v1/messages"
    assert (headers["anthropic-version"], headers["Authorization"]) == ("2026-10-21", "Bearer the-key")
    assert set(body) == {"model", "max_tokens", "system", "messages", "stream", "output_config"}
    assert (body["model"], [turn["role"] for turn in body["messages"]]) == ("cloud", ["user"])
    assert body["output_config"]["format"]["type"] == "json_schema"
    schema = body["output_config"]["format"]["schema"]
    assert (schema["required"], schema["additionalProperties"]) == (list(schema["properties"]), False)
    assert {rule["type"] for rule in schema["properties"].values()} == {"string", "number"}
    assert model.requests == []


def test_a_gateway_that_does_not_stream_is_understood(start, cloud):
    whole = OPENING | {"content": [{"type": "text", "text": REPLY}], "stop_reason": "end_turn"}
    cloud.script.append((200, "application/json", json.dumps(whole)))
    assert suggested(start(), provider="anthropic") == json.loads(GOOD)


def test_nothing_goes_to_the_cloud_unasked_even_when_the_local_model_is_down(start, cloud, model):
    reason_for_none(start(), model="claude-haiku-4-5")
    assert (len(model.requests), cloud.requests) == (1, [])
    assert "Authorization" not in model.headers[0]


@pytest.mark.parametrize("missing", ["ANTHROPIC_API_KEY", "ANTHROPIC_DEFAULT_MODEL"])
def test_without_a_key_or_a_model_nothing_is_sent(start, cloud, missing):
    assert missing in reason_for_none(start(**{missing: None}), provider="anthropic")
    assert cloud.requests == []


def test_each_refusal_gets_its_reason_and_no_advice_about_ollama(start, cloud):
    def refused(status, kind, text):
        return status, "application/json", json.dumps(complaint(kind, text))

    server = start()
    for reply, wanted in [
        (refused(401, "authentication_error", "invalid key"), "invalid key. Check ANTHROPIC_API_KEY"),
        (refused(404, "not_found_error", "model not found"), "the model's name"),
        (refused(529, "overloaded_error", "Overloaded"), "Try again"),
        (stream(*events(REPLY)[:8], complaint("overloaded_error", "Overloaded")), "Overloaded"),
        (stream(*events(REPLY)[:8]), "broke off"),
        (stream(*events("", "refusal")), "declined"),
        ((200, "text/html", "<html>"), "ANTHROPIC_BASE_URL"),
    ]:
        cloud.script.append(reply)
        reason = reason_for_none(server, provider="anthropic")
        assert wanted in reason
        assert "ollama" not in reason.lower()
