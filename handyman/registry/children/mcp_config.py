"""Reading an `--mcp-config` file, as other clients write it."""

import logging
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from handyman import limits
from handyman.settings import values
from handyman.settings.envfile import json_config
from handyman.text.encoding import has_surrogate

log = logging.getLogger(__name__)

DEFAULT_TIMEOUT = 120.0
_NAME_CHARS = 40


@dataclass(frozen=True)
class Server:
    name: str
    """The name holds no "__", so the tools of two servers never share a name."""
    argv: tuple[str, ...]
    env: Mapping[str, str] = field(repr=False)
    cwd: Path
    timeout: float
    """After this many seconds without an answer or progress, the server is stopped."""


def read_servers(path: Path) -> list[Server]:
    servers: dict[str, Server] = {}
    with json_config(path) as document:
        for key, entry in _entries(document).items():
            try:
                server = _server(key, entry, path.absolute().parent)
            except ValueError as error:
                raise ValueError(f"server '{key}': {error}") from None
            if server and servers.setdefault(server.name, server) is not server:
                raise ValueError(f"two servers would both be called '{server.name}'; rename '{key}'")
    return list(servers.values())


def _entries(document: object) -> dict[str, Any]:
    # "servers" is VS Code's word.
    entries = document.get("mcpServers", document.get("servers")) if isinstance(document, dict) else None
    if not isinstance(entries, dict):
        raise ValueError('expected {"mcpServers": {"name": {"command": ..., "args": [...]}}}')
    return entries


def _server(key: str, entry: object, folder: Path) -> Server | None:
    if not isinstance(entry, dict):
        raise ValueError('expected an object with a "command"')
    given = {name: value for name, value in entry.items() if value is not None}
    if _switch(given, "disabled", False) or not _switch(given, "enabled", True):
        return None
    if "command" not in given and given.keys() & {"url", "serverUrl", "httpUrl"}:
        log.warning("Server '%s' is left out: it has a URL, and only stdio servers are started.", key)
        return None
    name = re.sub(r"[^A-Za-z0-9-]+", "_", key)[:_NAME_CHARS].strip("_")
    command, args, env = given.get("command"), given.get("args", []), given.get("env", {})
    if not name:
        raise ValueError("its name needs a letter from A to Z or a digit")
    if not isinstance(command, str) or not command.strip():
        raise ValueError('"command" must name a program')
    if not isinstance(args, list):
        raise ValueError('"args" must be a list')
    if not isinstance(env, dict) or any(not n or "=" in _text(n, "env") for n in env):
        raise ValueError('"env" must be an object of names and values')
    return Server(
        name,
        (_text(command.strip(), "command"), *(_text(word, "args") for word in args)),
        {variable: _text(value, "env") for variable, value in env.items() if value is not None},
        folder / os.path.expanduser(_text(given.get("cwd", ""), "cwd")),
        _timeout(given.get("timeout") or DEFAULT_TIMEOUT),
    )


def _switch(given: Mapping[str, Any], key: str, default: bool) -> bool:
    try:
        return bool(values.switch(str(given.get(key, default))))
    except ValueError:
        raise ValueError(f'"{key}" must be true or false') from None


def _text(value: object, key: str) -> str:
    if isinstance(value, int):
        return str(value).lower()
    # A fraction is refused because 3.10 would lose a digit.
    if not isinstance(value, str) or "\0" in value or has_surrogate(value):
        raise ValueError(f'"{key}" must hold only text, in quotes')
    return value


def _timeout(value: Any) -> float:
    try:
        seconds: float = values.seconds(str(value))
    except ValueError:
        raise ValueError('"timeout" must be a number of seconds') from None
    # Some clients count this key in milliseconds.
    return seconds / 1000 if seconds > limits.COMMAND_SECONDS else seconds
