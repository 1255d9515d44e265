"""JSON-RPC and MCP: a message in, a message out, and no I/O."""
