"""A stdio MCP server on the official SDK, strict about its arguments."""

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations
from pydantic import StrictInt

server = MCPServer("shelf")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def peek(row: StrictInt) -> str:
    """Look at a row of the shelf."""
    return f"row {row} holds jam"


@server.tool()
def sweep(only: str = "everything") -> str:
    """Clear the shelf."""
    return f"swept '{only}'"


server.run()
