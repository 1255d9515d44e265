"""Connections that follow the operator's proxy and certificate variables.

httpx reads only `os.environ`, which leaves out `.env`, so the variables are interpreted here.
"""

import ssl
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from ipaddress import ip_network

import certifi
import httpx

from handyman.errors import explain
from handyman.runtime.http.address_guard import literal_address, means_this_machine
from handyman.runtime.http.request_errors import RequestError

DEFAULT_POOL = httpx.Limits(max_connections=100, max_keepalive_connections=20)
"""These are httpx's own defaults, which it does not export."""


def endpoint(url: httpx.URL) -> tuple[str, int]:
    return url.raw_host.decode(), url.port or (443 if url.scheme == "https" else 80)


class Transports:
    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ

    def proxy(self, url: httpx.URL) -> str | None:
        return proxy_for(url.scheme, *endpoint(url), self._environ)

    def open(self, url: httpx.URL, pool: httpx.Limits = DEFAULT_POOL) -> httpx.AsyncHTTPTransport:
        """Return a transport for this URL's server alone. This blocks while it loads certificates."""
        # Plain HTTP must work whatever SSL_CERT_FILE names. It gets a context that trusts nobody.
        tls = self._tls if url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        try:
            return httpx.AsyncHTTPTransport(verify=tls, proxy=self.proxy(url), limits=pool)
        except (ValueError, httpx.InvalidURL):
            # The value may hold a password, so it is not repeated.
            message = "The proxy variable is not an http, https or socks5 URL. Tell the user."
            raise RequestError("setup", message) from None

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        file, folder = self._environ.get("SSL_CERT_FILE"), self._environ.get("SSL_CERT_DIR")
        try:
            context = ssl.create_default_context(cafile=file or None, capath=folder or None)
        except OSError as error:
            message = f"SSL_CERT_FILE cannot be used: {explain(error)}. Tell the user."
            raise RequestError("setup", message) from None
        if not (file or folder):
            context.load_verify_locations(certifi.where())
        return context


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
