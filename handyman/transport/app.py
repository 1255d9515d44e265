"""The FastAPI application."""

import asyncio
import signal
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from types import FrameType

from fastapi import FastAPI
from starlette.types import Receive, Scope, Send

from handyman import __version__
from handyman.protocol.dispatcher import Dispatcher
from handyman.registry.registry import Registry
from handyman.services import Services
from handyman.transport.access import AccessGuard, access_token
from handyman.transport.asgi import route_path
from handyman.transport.http import McpEndpoint


class Application(FastAPI):
    """Every request passes the guard first. `/mcp` then skips the routing, which would double its time."""

    def __init__(self, services: Services) -> None:
        """Raises ConfigError for a set-up that cannot be served."""
        services.use(Registry)
        dispatcher = Dispatcher(services)

        @asynccontextmanager
        async def lifespan(app: FastAPI) -> AsyncIterator[None]:
            # uvicorn waits for open requests before it ends the lifespan, and a command may run for an hour.
            _also_on_stop_signal(dispatcher.stop)
            yield
            await services.aclose()

        super().__init__(
            title="Handyman",
            version=__version__,
            openapi_url=None,
            lifespan=lifespan,
            # OTEL_* variables that were set for another program must not make this one report anywhere.
            telemetry={"auto_configure": False},
        )
        self._mcp = McpEndpoint(dispatcher)
        self._guarded = AccessGuard(self._route, services.settings, access_token(services.settings))
        self.add_api_route("/health", _health)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._guarded(scope, receive, send)

    def _route(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        if scope["type"] == "http" and route_path(scope) in ("/mcp", "/mcp/"):
            return self._mcp(scope, receive, send)
        return super().__call__(scope, receive, send)


async def _health() -> dict[str, str]:
    return {"status": "ok", "version": __version__}


def _also_on_stop_signal(action: Callable[[], None]) -> None:
    """Adds `action` to the handlers that the ASGI server has set; it restores its own when it ends."""
    loop = asyncio.get_running_loop()
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def handle(number: int, frame: FrameType | None) -> None:
        loop.call_soon_threadsafe(action)
        previous = handlers[signal.Signals(number)]
        if callable(previous):
            previous(number, frame)

    if threading.current_thread() is threading.main_thread():
        for number, previous in handlers.items():
            if callable(previous):
                signal.signal(number, handle)
