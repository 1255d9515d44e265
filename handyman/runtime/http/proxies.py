"""Chooses a proxy from the operator's variables. httpx reads only `os.environ`, which leaves out `.env`."""

from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_network

from handyman.runtime.http.address_guard import literal_address, means_this_machine


def proxy_for(scheme: str, host: str, port: int, environ: Mapping[str, str]) -> str | None:
    """Return the URL of the proxy for this server, or None if it is reached directly."""

    def variable(name: str) -> str:
        return environ.get(name, environ.get(name.upper(), "")).strip()

    proxy = variable(f"{scheme}_proxy") or variable("all_proxy")
    exempt = variable("no_proxy").lower().replace(",", " ").split()
    # To a proxy, loopback would mean its own machine.
    if not proxy or means_this_machine(host) or any(_covers(entry, host, port) for entry in exempt):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _covers(entry: str, host: str, port: int) -> bool:
    """True if this entry of NO_PROXY exempts the server."""
    if address := literal_address(host):
        with suppress(ValueError):
            return address in ip_network(entry.strip("[]"), strict=False)
    domain = "." + entry.lstrip("*.")
    return entry == "*" or f".{host}".endswith(domain) or f".{host}:{port}".endswith(domain)
