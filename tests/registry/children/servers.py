"""Configurations of child servers."""

import json
import sys
from pathlib import Path

HERE = Path(__file__).parent


def scripted(*traits, **keys):
    return {"command": sys.executable, "args": ["-S", str(HERE / "scripted_server.py"), *traits], **keys}


def sdk(era):
    return {"command": sys.executable, "args": [str(HERE / "sdk_server.py"), era]}


def configured(site, **servers):
    """The options that start these servers. They run in `site.out`."""
    path = site.out / "mcp.json"
    path.write_text(json.dumps({"mcpServers": servers}))
    return "--mcp-config", path


def received(site, method):
    """What the scripted server has got so far."""
    path = site.out / "received.jsonl"
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [message for message in map(json.loads, lines) if message.get("method") == method]


def listed(site, *options):
    """The tools' names, however slowly the children start."""
    done = site.cli("tools", "--json", *options)
    assert done.returncode == 0, done.stderr
    return [tool["name"] for tool in json.loads(done.stdout)["tools"]]
