"""The HTTP client for a server that the operator has configured.

Invariants: no request is repeated and no redirect is followed, so a key goes only to the URL that it was
given for. No body is read far past its limit. Every network error is raised as a RequestError.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from typing import Any

import httpx

from handyman import limits
from handyman.runtime.http.request_errors import RequestError, deadline, translating
from handyman.runtime.http.transports import DEFAULT_POOL, Transports
from handyman.runtime.threads import in_thread
from handyman.text.wording import size

# This is far above any real answer, even a model's stream, which frames each token in a few hundred bytes.
_ANSWER_BYTES = 64 * limits.MIB


@dataclass(frozen=True)
class Answer:
    status: int
    headers: httpx.Headers
    body: bytes
    cut: bool
    """True if the body went on past the request's limit."""

    def json(self) -> Any:
        """Return the parsed body, or None if it is not JSON."""
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            return None

    def fields(self) -> dict[str, Any]:
        """Return the body if it is a JSON object, and otherwise an empty dictionary."""
        return value if isinstance(value := self.json(), dict) else {}


class Client:
    """A pool of connections to the server at `url`, opened on first use. Messages call it `name`."""

    def __init__(
        self,
        name: str,
        url: str,
        environ: Mapping[str, str],
        *,
        timeout: httpx.Timeout | float | None = None,
        pool: httpx.Limits = DEFAULT_POOL,
    ) -> None:
        self.name = name
        self._url = url
        self._transports = Transports(environ)
        self._timeout = timeout
        self._pool = pool
        self._http: httpx.AsyncClient | None = None
        self._opening = asyncio.Lock()

    async def aclose(self) -> None:
        if self._http:
            await self._http.aclose()

    async def request(
        self, method: str, url: str, *, seconds: float, limit: int = _ANSWER_BYTES, **options: Any
    ) -> Answer:
        """Return the answer, whatever its status, with the body cut at `limit`. `options` are httpx's."""
        async with deadline(self.name, seconds), self.stream(method, url, **options) as response:
            return await self.read(response, limit)

    @asynccontextmanager
    async def stream(self, method: str, url: str, **options: Any) -> AsyncIterator[httpx.Response]:
        """Yield the response as soon as its headers have arrived. `read` or `chunks` gives its body."""
        with translating(self.name):
            async with self._opening:
                http = self._http = self._http or await in_thread(self._open)
            response = await http.send(http.build_request(method, url, **options), stream=True)
        async with aclosing(response):
            yield response

    async def read(self, response: httpx.Response, limit: int = _ANSWER_BYTES) -> Answer:
        body = bytearray()
        async for chunk in self.chunks(response):
            body += chunk
            if len(body) > limit:
                break
        return Answer(response.status_code, response.headers, bytes(body[:limit]), len(body) > limit)

    async def chunks(self, response: httpx.Response) -> AsyncIterator[bytes]:
        received = 0
        with translating(self.name):
            async for chunk in response.aiter_bytes():
                received += len(chunk)
                if received > _ANSWER_BYTES:
                    message = f"{self.name} sent more than {size(_ANSWER_BYTES)} and was stopped."
                    raise RequestError("oversized", message)
                yield chunk

    def _open(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(
            # A compressed body could swell far past the limit within one chunk.
            headers={"Accept-Encoding": "identity"},
            timeout=self._timeout,
            transport=self._transports.open(httpx.URL(self._url), self._pool),
        )
