"""Requests to the Worker, with retries and a circuit breaker.

Invariant: a request that is not repeatable is sent again only if no connection was made.
"""

import asyncio
import math
from collections import defaultdict
from dataclasses import dataclass

import httpx

from handyman.features.cloudflare.breaker import FAULTS, Breaker
from handyman.features.cloudflare.failures import WorkerError
from handyman.runtime.http.client import Answer, Client
from handyman.runtime.http.request_errors import RequestError
from handyman.services import Services
from handyman.settings.schema import Settings
from handyman.settings.values import without_password

_BACKOFF_SECONDS = (0, 0.2, 0.6)
_GATEWAY = (502, 503, 504)
_UNSURE = (
    " The command may have run, or be running still, so it was not repeated. Check before you repeat it."
)
# The Worker's runtime closes a connection after five idle seconds, which would lose a command sent just then.
_POOL = httpx.Limits(max_connections=64, keepalive_expiry=3)
_TIMEOUT = httpx.Timeout(None, connect=5)


@dataclass(frozen=True)
class Request:
    method: str
    route: str
    seconds: float
    limit: int
    body: bytes | None = None
    repeatable: bool = True


class Connection:
    """A client and a circuit breaker for each Worker URL, since the URL can change while the server runs."""

    def __init__(self, services: Services) -> None:
        self._clients: dict[str, Client] = {}
        self._breakers: defaultdict[str, Breaker] = defaultdict(Breaker)

    async def aclose(self) -> None:
        while self._clients:
            await self._clients.popitem()[1].aclose()

    def breaker(self, settings: Settings) -> Breaker:
        return self._breakers[settings.cf_computer_base_url]

    async def send(self, settings: Settings, request: Request) -> Answer:
        """Return the Worker's answer. Raise WorkerError if there is none, or only a gateway's error."""
        client, breaker = self._client(settings), self.breaker(settings)
        url = f"{settings.cf_computer_base_url}/c/{settings.cf_computer_workspace}/{request.route}"
        unsure = "" if request.repeatable else _UNSURE
        problem = WorkerError(
            "DEPENDENCY_ERROR",
            f"{client.name} was out of reach {FAULTS} times in a row, so the circuit is open. "
            f"Try again in {math.ceil(breaker.seconds_left)} s.",
        )
        for wait in _BACKOFF_SECONDS:
            if breaker.seconds_left:
                break
            await asyncio.sleep(wait)
            try:
                answer = await _exchange(client, url, request)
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
            if arrived and not request.repeatable:
                break
        raise problem

    def _client(self, settings: Settings) -> Client:
        base = settings.cf_computer_base_url
        if base not in self._clients:
            name = f"The Worker at {without_password(base)}"
            self._clients[base] = Client(name, base, settings.environ, timeout=_TIMEOUT, pool=_POOL)
        return self._clients[base]


async def _exchange(client: Client, url: str, request: Request) -> Answer:
    headers = {"Content-Type": "application/json" if request.method == "POST" else "application/octet-stream"}
    return await client.request(
        request.method,
        url,
        seconds=request.seconds,
        limit=request.limit,
        content=request.body,
        headers=headers,
    )
