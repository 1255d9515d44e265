"""A client that speaks as the OllamaDev app does, and readers for what the advice tools answer."""

import json
import re

from tests.harness import Answer, message, tool_call

PHASES = ["discovery", "design", "implementation", "verification", "integration", "retrospective"]


def calls_in(text):
    """Each `MCP_CALL: <tool> | <json>` line. As in the app, every number becomes a float."""
    lines = re.findall(r"^MCP_CALL: (\S+) \| (.*)$", text, re.MULTILINE)
    return [(name, json.loads(arguments, parse_int=float)) for name, arguments in lines]


def found_in(text):
    """The names in an answer of find_tools."""
    return re.findall(r"^([\w.-]+): ", text, re.MULTILINE)


def whole_catalogue(client, **arguments):
    text, start = "", 0
    while True:
        page = client.ok("describe_tools", start=start, **arguments)
        more = re.search(r"\n\[Characters .* start=(\d+)\.\]$", page)
        if not more:
            return text + page
        text, start = text + page[: more.start()], int(more[1])


def suggestion(tool_name, confidence=0.8, **arguments):
    return json.dumps(
        {"tool_name": tool_name, "arguments": arguments, "reasoning": "It helps.", "confidence": confidence}
    )


class OllamaDev:
    """POST only, no Origin, a handshake before every request, and no session ever closed."""

    def __init__(self, web, query="", token=None):
        self._web, self._query = web, query
        self._headers = {
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            "MCP-Protocol-Version": "2025-06-18",
        } | ({"Authorization": f"Bearer {token}"} if token else {})
        self.streamed = False

    def tools(self):
        return {tool["name"]: tool for tool in self._ask(message("tools/list", {}, 2))["tools"]}

    def says(self, line):
        """Runs the one call that a model's line holds."""
        [(name, arguments)] = calls_in(line)
        return Answer(self._ask(tool_call(name, arguments, 2)))

    def _ask(self, request):
        client = {"name": "OllamaDev", "version": "1.0"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        opened = self._post(message("initialize", hello), self._headers)
        assert opened.json()["result"]["protocolVersion"] == "2025-06-18"
        session = {**self._headers, "Mcp-Session-Id": opened.headers["mcp-session-id"]}
        self._post(message("notifications/initialized", request_id=None), session)
        response = self._post(request, session)
        self.streamed = response.headers["content-type"].startswith("text/event-stream")
        texts = re.findall(r"^data:(.*)", response.text, re.MULTILINE) if self.streamed else [response.text]
        [reply] = [body for body in map(json.loads, texts) if body.get("id") == request["id"]]
        return reply["result"]

    def _post(self, body, headers):
        response = self._web.post(body, headers, self._query)
        assert response.is_success, "the app drops the body of any other reply"
        return response
