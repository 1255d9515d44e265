"""The MCP methods: a message in, a message out, and no I/O."""
