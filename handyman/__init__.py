"""One MCP server that gives a local model hands and a memory."""

import os

__version__ = "0.1.0"

# Every way to start imports this file first, and other modules need Linux as soon as they are imported.
if not hasattr(os, "O_PATH"):
    raise SystemExit("handyman: it needs Linux. On Windows, run it in WSL2.")
