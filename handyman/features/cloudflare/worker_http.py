"""Requests to the Worker, with retries and a circuit breaker.

Invariant: a request that is not repeatable is sent again only if no connection was made.
"""

import asyncio
import math
import time
from collections.abc import Callable, Mapping
from typing import Any, Literal

import httpx

from handyman.errors import ToolError
from handyman.runtime.http.client import Answer, Client
from handyman.runtime.http.request_errors import RequestError
from handyman.services import Services
from handyman.settings.values import without_password

Code = Literal["CONFIG_ERROR", "VALIDATION_ERROR", "DEPENDENCY_ERROR", "ENOENT", "HTTP_ERROR"]

_FAULTS = 5
_PAUSE_SECONDS = 60
_BACKOFF_SECONDS = (0, 0.2, 0.6)
_GATEWAY = (502, 503, 504)
_UNSURE = (
    " The command may have run, or be running still, so it was not repeated. Check before you repeat it."
)
# The Worker's runtime closes a connection after five idle seconds, which would lose a command sent just then.
_POOL = httpx.Limits(max_connections=64, keepalive_expiry=3)
_TIMEOUT = httpx.Timeout(None, connect=5)


class WorkerError(ToolError):
    """An error that the `cf_` tools report as JSON, with its code."""

    def __init__(self, code: Code, message: str, **details: object) -> None:
        super().__init__(message)
        self.result: dict[str, Any] = {"ok": False, "code": code, "error": message, **details}


class Breaker:
    """A circuit breaker, which spares each call the wait for a Worker that is down."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._faults = 0
        self._last_fault = 0.0

    @property
    def seconds_left(self) -> float:
        """Return the time until requests may be sent again, or 0 if they may be sent now."""
        return max(0, self._last_fault + _PAUSE_SECONDS - self._clock()) if self._faults >= _FAULTS else 0

    @property
    def state(self) -> str:
        """Name the circuit's state. When it is half-open, one answer closes it and one fault opens it."""
        if self._faults < _FAULTS:
            return "closed"
        return "open" if self.seconds_left else "half-open"

    def note_answer(self) -> None:
        self._faults = 0

    def note_fault(self) -> None:
        self._faults += 1
        self._last_fault = self._clock()


class Connection:
    """The client and the circuit breaker for the Worker at `url`."""

    def __init__(self, url: str, environ: Mapping[str, str]) -> None:
        name = f"The Worker at {without_password(url)}"
        self.client = Client(name, url, environ, timeout=_TIMEOUT, pool=_POOL)
        self.breaker = Breaker()

    async def send(
        self, method: str, url: str, body: bytes | None, seconds: float, limit: int, *, repeatable: bool
    ) -> Answer:
        """Return the Worker's answer. Raise WorkerError if there is none, or only a gateway's error."""
        client, breaker = self.client, self.breaker
        headers = {"Content-Type": "application/json" if method == "POST" else "application/octet-stream"}
        unsure = "" if repeatable else _UNSURE
        problem = WorkerError(
            "DEPENDENCY_ERROR",
            f"{client.name} was out of reach {_FAULTS} times in a row, so the circuit is open. "
            f"Try again in {math.ceil(breaker.seconds_left)} s.",
        )
        for wait in _BACKOFF_SECONDS:
            if breaker.seconds_left:
                break
            await asyncio.sleep(wait)
            try:
                answer = await client.request(
                    method, url, seconds=seconds, limit=limit, content=body, headers=headers
                )
            except RequestError as error:
                if error.kind == "setup":
                    advice = "Check cf_computer_base_url, and any proxy or certificate setting."
                    raise WorkerError("CONFIG_ERROR", f"{error} {advice}") from None
                breaker.note_fault()
                arrived = error.may_have_arrived
                advice = unsure if arrived else " Start it, or check cf_computer_base_url."
                problem = WorkerError("DEPENDENCY_ERROR", f"{error}{advice}")
            else:
                breaker.note_answer()
                if answer.status not in _GATEWAY:
                    return answer
                arrived = True
                message = f"{client.name} is unavailable.{unsure}"
                problem = WorkerError("HTTP_ERROR", message, status=answer.status)
            if arrived and not repeatable:
                break
        raise problem


class Connections:
    """A connection for each Worker URL, since the URL can change while the server runs."""

    def __init__(self, services: Services) -> None:
        self._environ = services.settings.environ
        self._by_url: dict[str, Connection] = {}

    def to(self, url: str) -> Connection:
        if url not in self._by_url:
            self._by_url[url] = Connection(url, self._environ)
        return self._by_url[url]

    async def aclose(self) -> None:
        while self._by_url:
            await self._by_url.popitem()[1].client.aclose()
