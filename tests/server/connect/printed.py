"""Doing what `handyman connect` prints, as its reader would."""

import re

from tests.harness import HttpClient

# The steps must work in a shell that has none of the settings that `connect` had.
BARE = {"MCP_BASE_DIR": None, "MCP_STATE_DIR": None, "MCP_SANDBOX_NETWORK": None}


def connect(site, *arguments, **options):
    done = site.cli("connect", *arguments, **options)
    assert done.returncode == 0, done.stderr
    return done


def pastes(text):
    """What stands between the numbered steps."""
    return [block for block in text.strip().split("\n\n") if not re.match(r"\s*\d\. ", block)]


def start(site, command, client=None, **variables):
    """Runs a printed start command, which has to bind loopback."""
    assert "--host 127.0.0.1 " in command
    started = site.spawn(["sh", "-c", f"exec env {command}"], None, BARE | variables)
    return site._keep(HttpClient(*started, **(client or {})))
