"""One MCP server that gives a local model hands and a memory."""

__version__ = "0.1.0"
