"""The steps that connect each client to one server."""

import json
import shlex
from pathlib import Path
from urllib.parse import urlsplit

from handyman.registry.catalogue import Catalogue
from handyman.server.connect.lan import is_this_machine
from handyman.server.connect.phone import phone_steps
from handyman.server.connect.start_command import launch
from handyman.server.connect.steps import Recipe, Step, tools_query
from handyman.settings.schema import Settings
from handyman.text.clip import compact_json


def recipes(
    settings: Settings,
    catalogue: Catalogue,
    base_url: str,
    token: str | None,
    certificate: Path | None = None,
) -> list[Recipe]:
    """Return every client's recipe for the server at `base_url`, such as http://127.0.0.1:8000.

    `certificate` is the server's own, which curl is then told to trust.
    """
    base_url = base_url.rstrip("/")
    core, ollamadev = (f"/mcp{tools_query(settings, catalogue, name)}" for name in ("core", "ollamadev"))
    return [
        Recipe("llama-cpp", "llama.cpp web UI", _llama_cpp(base_url + core, token)),
        Recipe("ollamadev", "OllamaDev (Android)", phone_steps(settings, base_url, ollamadev, token)),
        Recipe("autodev", "AutoDev (IntelliJ)", autodev_steps(settings)),
        Recipe("curl", "curl", _curl(catalogue, base_url, token, certificate)),
    ]


def _llama_cpp(url: str, token: str | None) -> list[Step]:
    steps = [
        Step(
            "Open llama-server's web UI, usually http://127.0.0.1:8080. Under MCP Servers, choose "
            "Add New Server, and paste this URL:",
            url,
        )
    ]
    if token:
        text = "In the same dialog, add a custom header named Authorization, with this value:"
        steps.append(Step(text, f"Bearer {token}"))
    last = (
        "Save, and ask for something in a new chat. If the web UI's own address is not localhost or "
        "127.0.0.1, add its origin to MCP_ALLOWED_ORIGINS."
    )
    return [*steps, Step(last)]


def autodev_steps(settings: Settings) -> list[Step]:
    start = launch(settings, ["--stdio"])
    # AutoDev discards the whole file at any other key.
    server = {"command": start.command[0], "args": start.command[1:], "env": start.variables}
    steps = [
        Step(
            f"Paste this into AutoDev's MCP server settings. The IDE then starts Handyman itself, on "
            f"{settings.outer_dir}; for another project, change the folder after --base-dir.",
            json.dumps({"mcpServers": {"handyman": server}}, indent=2),
        )
    ]
    if start.withheld:
        place = settings.env_file or "your .env file (see docs/settings.md)"
        steps.append(
            Step(
                f"Left out, since the IDE may keep this text in the project, where the model can read it: "
                f"{', '.join(start.withheld)}. Set that in {place}."
            )
        )
    return steps


def _curl(catalogue: Catalogue, base_url: str, token: str | None, certificate: Path | None) -> list[Step]:
    command = ["curl", "-sS", "-w", r"\n", f"{base_url}/mcp"]
    # curl would hand even a loopback request, and the token, to the user's proxy.
    command += ["--noproxy", "*"] if is_this_machine(urlsplit(base_url).hostname or "") else []
    command += ["--cacert", str(certificate)] if certificate else []
    command += ["-H", f"Authorization: Bearer {token}"] if token else []
    command += ["-H", "Content-Type: application/json"]

    def request(**fields: object) -> str:
        body = compact_json({"jsonrpc": "2.0", "id": 1, **fields})
        return f"{shlex.join(command)} \\\n  -d {shlex.quote(body)}"

    steps = [Step("List the tools:", request(method="tools/list"))]
    if "list_files" in catalogue.permitted:
        call = request(method="tools/call", params={"name": "list_files", "arguments": {}})
        steps.append(Step("Call one:", call))
    return steps
