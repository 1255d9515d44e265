"""Searching the web and reading its pages."""

import sys

# httpx imports its optional command line, and with it Rich and Pygments, unless that import fails.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
