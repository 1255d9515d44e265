"""Connections that follow the operator's proxy and certificate variables, those in `.env` included."""

import ssl
from collections.abc import Mapping
from functools import cached_property

import certifi
import httpx
from socksio import SOCKSError

from handyman.errors import ToolError, explain
from handyman.runtime.http.proxies import proxy_for

_POOL = httpx.Limits(max_connections=100, max_keepalive_connections=20)
"""The same as httpx's default."""


def endpoint(url: httpx.URL) -> tuple[str, int]:
    return url.raw_host.decode(), url.port or (443 if url.scheme == "https" else 80)


UNREACHED = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError, SOCKSError)
"""The request was not sent. httpx lets the last of these through as it is."""


class Transports:
    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ

    def proxy(self, url: httpx.URL) -> str | None:
        return proxy_for(url.scheme, *endpoint(url), self._environ)

    def open(self, url: httpx.URL, pool: httpx.Limits = _POOL) -> httpx.AsyncHTTPTransport:
        """For requests to this URL's server alone. It blocks."""
        # Certificates take time and memory to load. A context without any trusts nobody.
        tls = self._tls if url.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        try:
            return httpx.AsyncHTTPTransport(verify=tls, proxy=self.proxy(url), limits=pool)
        except (ValueError, httpx.InvalidURL):
            # The value may hold a password, so it is not repeated.
            raise ToolError(
                "The proxy variable is not an http, https or socks5 URL. Tell the user."
            ) from None

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        file, folder = self._environ.get("SSL_CERT_FILE"), self._environ.get("SSL_CERT_DIR")
        try:
            context = ssl.create_default_context(cafile=file or None, capath=folder or None)
        except OSError as error:
            raise ToolError(f"SSL_CERT_FILE cannot be used: {explain(error)}. Tell the user.") from None
        if not (file or folder):
            context.load_verify_locations(certifi.where())
        return context
