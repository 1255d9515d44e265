"""Downloads a URL that the model chose, following redirects, within limits of time and size.

Invariant: every redirect passes the address guard, and its connection goes to an address that the guard
returned. That is why each one gets a transport of its own, and not a pooled `Client`.
"""

import ssl
import zlib
from base64 import b64encode
from contextlib import aclosing, suppress
from dataclasses import dataclass

import brotli  # type: ignore[import-untyped]
import httpx

from handyman import __version__, limits
from handyman.advice import advice
from handyman.errors import ToolError
from handyman.features.web.urls import follow, refresh_target, shown
from handyman.runtime.http.address_guard import Guard
from handyman.runtime.http.request_errors import deadline, root_cause, translating
from handyman.runtime.http.transports import Transports, endpoint
from handyman.runtime.threads import in_thread
from handyman.services import Services
from handyman.text.wording import size

SECONDS = 30
REDIRECTS = 5
BODY_BYTES = 10 * limits.MIB

_CONNECT_SECONDS = 8
_HEADERS = {
    "User-Agent": f"Mozilla/5.0 (compatible; Handyman/{__version__})",
    "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
    "Accept-Encoding": "gzip, deflate, br",
}
_GZIP = b"\x1f\x8b"
_LAYERS = 3
_GZIP_MEMBERS = 100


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
        _check_size(int(response.headers.get("content-length", "")))
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        _check_size(len(body))
    return await in_thread(_decompress, bytes(body), response.headers.get("content-encoding", ""))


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


def _check_size(byte_count: int) -> None:
    if byte_count > BODY_BYTES:
        raise ToolError(
            f"The page is over the limit of {size(BODY_BYTES)}." + advice("run_command can download it.")
        )


def _decompress(body: bytes, content_encoding: str) -> bytes:
    """Decompress a body without ever holding more than the limit. httpx would expand each chunk whole."""
    try:
        for coding in content_encoding.lower().replace(",", " ").split()[::-1][:_LAYERS]:
            body = _decode(body, coding) if body else body
        # The body may be a .gz file, or the server may compress without saying so.
        return _gunzip(body)
    except (zlib.error, brotli.error):
        raise ToolError("The page's compressed data is damaged or cut short. Try again.") from None


def _decode(body: bytes, coding: str) -> bytes:
    if coding in ("gzip", "x-gzip"):
        return _gunzip(body)
    if coding == "deflate":
        try:
            return _inflate(body, zlib.MAX_WBITS)[0]
        except zlib.error:
            # Some servers leave the header out.
            return _inflate(body, -zlib.MAX_WBITS)[0]
    if coding == "br":
        stream = brotli.Decompressor()
        body = stream.process(body, output_buffer_limit=BODY_BYTES + 1)
        _check_size(len(body))
        if not stream.is_finished():
            raise brotli.error
    elif coding in ("zstd", "compress"):
        raise ToolError(f"The page is compressed with {coding}, which was not asked for.")
    # Anything else, such as "identity" or a charset in the wrong header, changes nothing.
    return body


def _gunzip(body: bytes) -> bytes:
    if not body.startswith(_GZIP):
        return body
    whole = bytearray()
    for _ in range(_GZIP_MEMBERS):
        member, body = _inflate(body, 16 + zlib.MAX_WBITS)
        _check_size(len(whole) + len(member))
        whole += member
        if not body.startswith(_GZIP):
            return bytes(whole)
    raise zlib.error


def _inflate(body: bytes, window: int) -> tuple[bytes, bytes]:
    """Return the first stream's content, and the bytes that follow that stream."""
    stream = zlib.decompressobj(window)
    content = stream.decompress(body, BODY_BYTES + 1)
    _check_size(len(content))
    if not stream.eof:
        raise zlib.error
    return content, stream.unused_data
