"""The MCP client: other stdio servers, run as children, whose tools are offered beside ours."""
