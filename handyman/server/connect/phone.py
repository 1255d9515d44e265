"""The steps for OllamaDev, which runs on another device."""

from urllib.parse import urlsplit

from handyman.server.connect.lan import EVERY_ADDRESS, is_this_machine, lan_addresses
from handyman.server.connect.start_command import launch
from handyman.server.connect.steps import Step
from handyman.settings.schema import Settings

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
