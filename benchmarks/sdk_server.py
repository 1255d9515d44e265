"""The official Python SDK in its fastest mode: the low-level server, stateless, answering in plain JSON."""

from mcp import types
from mcp.server import Server


async def call_tool(context, params):
    total = params.arguments["a"] + params.arguments["b"]
    return types.CallToolResult(content=[types.TextContent(type="text", text=str(total))])


app = Server("sdk", on_call_tool=call_tool).streamable_http_app(stateless_http=True, json_response=True)
