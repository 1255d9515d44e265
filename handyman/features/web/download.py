"""Downloads a URL that the model chose, following redirects, within limits of time and size.

Invariant: every redirect passes the address guard, and its connection goes to an address that the guard
returned. That is why each one gets a transport of its own, and not a pooled `Client`.
"""

import ssl
from base64 import b64encode
from contextlib import aclosing, suppress
from dataclasses import dataclass

import httpx

from handyman import __version__
from handyman.errors import ToolError
from handyman.features.web import compression
from handyman.features.web.urls import follow, refresh_target, shown
from handyman.runtime.http.address_guard import Guard
from handyman.runtime.http.request_errors import deadline, root_cause, translating
from handyman.runtime.http.transports import Transports, endpoint
from handyman.runtime.threads import in_thread
from handyman.services import Services

SECONDS = 30
REDIRECTS = 5

_CONNECT_SECONDS = 8
_HEADERS = {
    "User-Agent": f"Mozilla/5.0 (compatible; Handyman/{__version__})",
    "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
    "Accept-Encoding": compression.ACCEPTED,
}


@dataclass(frozen=True)
class Download:
    url: httpx.URL
    """This is where the redirects ended."""
    status: int
    headers: httpx.Headers
    body: bytes

    @property
    def status_line(self) -> str:
        return f"HTTP {self.status} {httpx.codes.get_reason_phrase(self.status)}".rstrip()


class Downloader:
    def __init__(self, services: Services) -> None:
        self._transports = Transports(services.settings.environ)

    async def get(self, url: httpx.URL, guard: Guard, seconds: float = SECONDS) -> Download:
        """Return the last response, whatever its status."""
        # Some sites redirect until their cookie comes back. No cookie outlives the call.
        cookies = httpx.Cookies()
        async with deadline(shown(url), seconds):
            for _ in range(REDIRECTS + 1):
                with translating(shown(url)):
                    download = await self._hop(url, guard, cookies)
                target = _next_url(download)
                if target is None:
                    return download
                url = target
        raise ToolError(f"Stopped after {REDIRECTS} redirects, before {shown(url)}")

    async def _hop(self, url: httpx.URL, guard: Guard, cookies: httpx.Cookies) -> Download:
        host, port = endpoint(url)
        request = httpx.Request("GET", url, headers=_HEADERS | _credentials(url))
        # Latin-1 maps every byte to itself, so a cookie goes back exactly as it came.
        request.headers.encoding = "latin-1"
        cookies.set_cookie_header(request)
        proxy = self._transports.proxy(url)
        if proxy:
            await in_thread(guard.check_for_proxy, host, port)
        hosts = [host] if proxy else await in_thread(guard.addresses, host, port)
        # A pool would share one name's verified connection with another name at the same address.
        async with (
            await in_thread(self._transports.open, url) as transport,
            aclosing(await _send(transport, request, hosts)) as response,
        ):
            received = httpx.Response(response.status_code, headers=response.headers.raw, request=request)
            received.headers.encoding = "latin-1"
            cookies.extract_cookies(received)
            body = b"" if response.has_redirect_location else await _read(response)
        return Download(url, response.status_code, response.headers, body)


async def _send(
    transport: httpx.AsyncHTTPTransport, request: httpx.Request, hosts: list[str]
) -> httpx.Response:
    """Connect to the first of `hosts` that answers. The Host header and the certificate keep the name."""

    async def attempt(host: str) -> httpx.Response:
        extensions = {"sni_hostname": request.url.raw_host.decode(), "timeout": {"connect": _CONNECT_SECONDS}}
        url = request.url.copy_with(host=host)
        pinned = httpx.Request("GET", url, headers=request.headers, extensions=extensions)
        return await transport.handle_async_request(pinned)

    for host in hosts[:-1]:
        try:
            return await attempt(host)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            if isinstance(root_cause(error), ssl.SSLError):
                raise
    return await attempt(hosts[-1])


async def _read(response: httpx.Response) -> bytes:
    with suppress(ValueError):
        compression.check_size(int(response.headers.get("content-length", "")))
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        compression.check_size(len(body))
    return await in_thread(compression.unpack, bytes(body), response.headers.get("content-encoding", ""))


def _credentials(url: httpx.URL) -> dict[str, str]:
    pair = b64encode(f"{url.username}:{url.password}".encode()).decode()
    return {"Authorization": f"Basic {pair}"} if url.userinfo else {}


def _next_url(download: Download) -> httpx.URL | None:
    if download.status in (301, 302, 303, 307, 308) and "location" in download.headers:
        return follow(download.url, download.headers["location"])
    if download.status == 200 and (reference := refresh_target(download.body)):
        # A page that tries to open an app is itself the answer.
        with suppress(ToolError):
            target = follow(download.url, reference)
            return None if target == download.url else target
    return None
