"""The FastAPI application."""

import asyncio
import signal
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from types import FrameType
from typing import TYPE_CHECKING

from fastapi import FastAPI, Request
from starlette.types import Receive, Scope, Send

from handyman import __version__
from handyman.protocol.dispatcher import Dispatcher
from handyman.registry.registry import Registry
from handyman.services import Services
from handyman.threads import in_thread
from handyman.transport.access import AccessGuard, access_token, is_dashboard
from handyman.transport.asgi import route_path
from handyman.transport.http import McpEndpoint

if TYPE_CHECKING:
    from handyman.dashboard.app import Dashboard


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
        token = access_token(services.settings)
        self._guarded = AccessGuard(self._route, services.settings, token)
        self._new_dashboard = partial(_dashboard, services, dispatcher, token)
        self._dashboard: Dashboard | None = None
        self.add_api_route("/health", _health)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._guarded(scope, receive, send)

    def _route(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        path = route_path(scope) if scope["type"] == "http" else ""
        if path in ("/mcp", "/mcp/"):
            return self._mcp(scope, receive, send)
        if is_dashboard(path):
            return self._show_dashboard(scope, receive, send)
        return super().__call__(scope, receive, send)

    async def _show_dashboard(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._dashboard = self._dashboard or await in_thread(self._new_dashboard)
        response = await self._dashboard.respond(Request(scope, receive), route_path(scope))
        await response(scope, receive, send)


def _dashboard(services: Services, dispatcher: Dispatcher, token: str | None) -> "Dashboard":
    # It brings the memory and the journal along, which an idle server does without.
    from handyman.dashboard.app import Dashboard

    return Dashboard(services, dispatcher, token)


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
