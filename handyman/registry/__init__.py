"""The one way to call a tool: profiles, arguments and results."""
