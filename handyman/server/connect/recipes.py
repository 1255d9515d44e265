"""The steps that connect each client to one server."""

import json
import shlex
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit

from handyman.registry.catalogue import Catalogue
from handyman.registry.manifest import CHILDREN
from handyman.registry.registry import builtin_folder
from handyman.server.connect.lan import EVERY_ADDRESS, is_this_machine, lan_addresses
from handyman.server.connect.start_command import launch
from handyman.settings.schema import Settings
from handyman.text.clip import compact_json

_ADD = "In OllamaDev, add an MCP server with this URL"
_PLAIN_HTTP = (
    "Plain HTTP shows the token and your files to the network, and a stock Android build probably refuses "
    "it. For HTTPS, get a certificate that the phone trusts, such as with `tailscale cert NAME`, and run "
    "`handyman connect ollamadev --ssl-certfile NAME.crt --ssl-keyfile NAME.key --url https://NAME:{port}`. "
    "docs/connect.md has the other ways."
)
_TRUST = (
    "The phone must trust the certificate, and the certificate must name the URL's host. If it has another "
    "name, give `handyman connect ollamadev` that one, as `--url https://NAME:{port}`."
)


@dataclass(frozen=True)
class Step:
    text: str
    paste: str = ""
    """The text to paste, if any. It works as it stands, and never holds a placeholder."""


@dataclass(frozen=True)
class Recipe:
    client: str
    title: str
    steps: list[Step]


def added_toolsets(settings: Settings, catalogue: Catalogue) -> list[str]:
    """Return the toolsets of toolboxes, Gitea and child servers, which no client's profile holds."""
    builtin = str(builtin_folder())
    toolsets = [
        tool.toolset
        for name, tool in catalogue.permitted.items()
        if catalogue.source_of[name].name != builtin or "requires" in tool.entry
    ]
    # A child server may not have listed its tools yet.
    return [*dict.fromkeys([*toolsets, CHILDREN] if settings.mcp_config else toolsets)]


def tools_query(settings: Settings, catalogue: Catalogue, profile: str) -> str:
    """Return the `?tools=` for a client's profile. If the operator has chosen tools, those come instead."""
    unlimited = not settings.tools or "all" in settings.tools
    chosen = (profile, *added_toolsets(settings, catalogue)) if unlimited else settings.tools
    return f"?tools={quote(','.join(chosen), safe=',')}"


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
    small, ollamadev = (f"/mcp{tools_query(settings, catalogue, name)}" for name in ("small", "ollamadev"))
    return [
        Recipe("llama-cpp", "llama.cpp web UI", _llama_cpp(base_url + small, token)),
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


def phone_steps(settings: Settings, base_url: str, route: str, token: str | None) -> list[Step]:
    """Return the steps for Wi-Fi or USB. `route` is what follows the server's address in the URL."""
    parts = urlsplit(base_url)
    port = parts.port or (443 if parts.scheme == "https" else 80)
    if not is_this_machine(parts.hostname or ""):
        steps = [Step(f"{_ADD}:", base_url + route)]
    elif settings.host == EVERY_ADDRESS and (addresses := lan_addresses()):
        first, *others = addresses
        also = f" (this machine is also {', '.join(others)})" if others else ""
        text = f"Put the phone on this machine's network, and let port {port} through any firewall. {_ADD}"
        steps = [Step(f"{text}{also}:", f"{parts.scheme}://{first}:{port}{route}")]
    else:
        steps = _over_usb(settings, base_url + route, port)
    if token:
        steps.append(Step("Give it this Bearer token:", token))
    return [*steps, Step((_TRUST if parts.scheme == "https" else _PLAIN_HTTP).format(port=port))]


def _over_usb(settings: Settings, url: str, port: int) -> list[Step]:
    if settings.host == EVERY_ADDRESS:
        why = Step("This machine has no network address now. Join the phone's network, and ask again.")
    else:
        why = Step(
            "Over Wi-Fi, a phone cannot reach this server's address. This prints the steps for one it can:",
            launch(settings, ["connect", "ollamadev", "--host", EVERY_ADDRESS]).shell,
        )
    return [
        why,
        Step(
            "Or connect the phone by USB, with debugging on, and run:", f"adb reverse tcp:{port} tcp:{port}"
        ),
        Step(f"{_ADD}:", url),
    ]
