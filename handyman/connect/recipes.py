"""For each client, the steps that connect it to one server."""

import json
import shlex
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from handyman.connect.launch import Launch, launch
from handyman.connect.network import lan_addresses
from handyman.settings.schema import Settings


@dataclass(frozen=True)
class Step:
    text: str
    paste: str = ""


@dataclass(frozen=True)
class Recipe:
    client: str
    title: str
    steps: list[Step]


def recipes(settings: Settings, base_url: str, token: str | None) -> list[Recipe]:
    """`base_url` is where the server answers, such as http://127.0.0.1:8000."""
    base_url = base_url.rstrip("/")
    return [
        Recipe("llama-cpp", "llama.cpp web UI", _llama_cpp(settings, base_url, token)),
        Recipe("ollamadev", "OllamaDev (Android)", _ollamadev(settings, base_url, token)),
        Recipe("autodev", "AutoDev (IntelliJ)", _autodev(settings)),
        Recipe("curl", "curl", _curl(settings, base_url, token)),
    ]


def _url(settings: Settings, base_url: str, profile: str) -> str:
    return f"{base_url}/mcp?tools={quote(','.join(settings.tools) or profile, safe=',')}"


def _llama_cpp(settings: Settings, base_url: str, token: str | None) -> list[Step]:
    return [Step("In the web UI, add an MCP server with this URL:", _url(settings, base_url, "core"))]


def _ollamadev(settings: Settings, base_url: str, token: str | None) -> list[Step]:
    parts = urlsplit(base_url)
    address = next(iter(lan_addresses()), parts.hostname)
    url = _url(settings, f"{parts.scheme}://{address}:{parts.port}", "ollamadev")
    return [Step("In OllamaDev, add an MCP server with this URL:", url)]


def _autodev(settings: Settings) -> list[Step]:
    start: Launch = launch(settings, ["--stdio"])
    server = {"command": start.command[0], "args": start.command[1:], "env": start.variables}
    return [
        Step(
            "Paste this into AutoDev's MCP settings:",
            json.dumps({"mcpServers": {"handyman": server}}, indent=2),
        )
    ]


def _curl(settings: Settings, base_url: str, token: str | None) -> list[Step]:
    command = ["curl", "-sS", f"{base_url}/mcp", "-d", '{"jsonrpc":"2.0","id":1,"method":"tools/list"}']
    command += ["-H", f"Authorization: Bearer {token}"] if token else []
    return [Step("List the tools:", shlex.join(command))]
