"""HTTP to the Worker: a pool for each URL, deadlines, retries and the breaker.

Invariants: a request that is not repeatable is sent again only if no connection was made. No body is read
past its limit, and no redirect is followed.
"""

import asyncio
import json
import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx

from handyman.errors import ToolError
from handyman.features.cloudflare.breaker import FAULTS, Breaker
from handyman.features.cloudflare.failures import WorkerError
from handyman.runtime.http.transports import UNREACHED, Transports
from handyman.runtime.threads import in_thread
from handyman.services import Services
from handyman.settings.schema import Settings
from handyman.settings.values import without_password
from handyman.text.wording import shorten

_BACKOFF = (0, 0.2, 0.6)
"""The seconds to wait before each try."""
_GATEWAY = (502, 503, 504)
_UNSURE = (
    " The command may have run, or be running still, so it was not repeated. Check before you repeat it."
)
# The Worker's runtime closes a connection after five idle seconds, which would lose a command sent just then.
_IDLE_SECONDS = 3
_CONNECT_SECONDS = 5


@dataclass(frozen=True)
class Request:
    method: str
    route: str
    seconds: float
    limit: int
    body: bytes | None = None
    repeatable: bool = True


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes
    cut: bool

    def fields(self) -> dict[str, Any]:
        """Empty unless the body is a JSON object."""
        with suppress(ValueError, RecursionError):
            if isinstance(value := json.loads(self.body), dict):
                return value
        return {}


class Connection:
    def __init__(self, services: Services) -> None:
        self._transports = Transports(services.settings.environ)
        # The URL can be changed while the server runs, and the proxy depends on it.
        self._clients: dict[str, httpx.AsyncClient] = {}
        self._opening = asyncio.Lock()
        self._breakers: defaultdict[str, Breaker] = defaultdict(Breaker)

    async def aclose(self) -> None:
        while self._clients:
            await self._clients.popitem()[1].aclose()

    def breaker(self, settings: Settings) -> Breaker:
        return self._breakers[settings.cf_computer_base_url]

    async def send(self, settings: Settings, request: Request) -> Reply:
        """Gives any answer but a gateway's. Raises WorkerError."""
        breaker = self.breaker(settings)
        worker = f"The Worker at {without_password(settings.cf_computer_base_url)}"
        unsure = "" if request.repeatable else _UNSURE
        problem = WorkerError(
            "DEPENDENCY_ERROR",
            f"{worker} was out of reach {FAULTS} times in a row, so the circuit is open. "
            f"Try again in {math.ceil(breaker.seconds_left)} s.",
        )
        for wait in _BACKOFF:
            if breaker.seconds_left:
                break
            await asyncio.sleep(wait)
            try:
                reply = await self._exchange(settings, request)
            except UNREACHED as error:
                breaker.note_fault()
                advice = "Start it, or check cf_computer_base_url."
                problem = WorkerError(
                    "DEPENDENCY_ERROR", f"{worker} is out of reach ({_cause(error)}). {advice}"
                )
                continue
            except (TimeoutError, httpx.HTTPError) as error:
                breaker.note_fault()
                silent = isinstance(error, TimeoutError)
                cause = (
                    f"gave no answer in {request.seconds:g} s" if silent else f"broke off ({_cause(error)})"
                )
                problem = WorkerError("DEPENDENCY_ERROR", f"{worker} {cause}.{unsure}")
            except (ToolError, httpx.InvalidURL, ValueError, OSError) as error:
                advice = "Check cf_computer_base_url, and any proxy or certificate setting."
                raise WorkerError(
                    "CONFIG_ERROR", f"No request can be made ({_cause(error)}). {advice}"
                ) from None
            else:
                breaker.note_answer()
                if reply.status not in _GATEWAY:
                    return reply
                problem = WorkerError("HTTP_ERROR", f"{worker} is unavailable.{unsure}", status=reply.status)
            if not request.repeatable:
                break
        raise problem

    async def _exchange(self, settings: Settings, request: Request) -> Reply:
        base = settings.cf_computer_base_url
        async with self._opening:
            if base not in self._clients:
                self._clients[base] = await in_thread(self._open, base)
        url = f"{base}/c/{settings.cf_computer_workspace}/{request.route}"
        headers = {
            "Content-Type": "application/json" if request.method == "POST" else "application/octet-stream"
        }
        body = bytearray()
        async with (
            asyncio.timeout(request.seconds),
            self._clients[base].stream(
                request.method, url, content=request.body, headers=headers
            ) as response,
        ):
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > request.limit:
                    break
        return Reply(response.status_code, bytes(body[: request.limit]), len(body) > request.limit)

    def _open(self, base: str) -> httpx.AsyncClient:
        pool = httpx.Limits(max_connections=64, keepalive_expiry=_IDLE_SECONDS)
        return httpx.AsyncClient(
            # A compressed body could swell far past the limit within one chunk.
            headers={"Accept-Encoding": "identity"},
            timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
            transport=self._transports.open(httpx.URL(base), pool),
        )


def _cause(error: Exception) -> str:
    return shorten(str(error).rstrip(".") or type(error).__name__, 200)
