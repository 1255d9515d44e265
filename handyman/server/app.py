"""The FastAPI application, which `handyman` and `uvicorn main:app` both serve."""

import asyncio
import signal
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager, suppress
from functools import partial
from types import FrameType

from fastapi import FastAPI
from starlette.routing import Route

from handyman import __version__
from handyman.registry.registry import Registry
from handyman.server.access import AccessGuard, access_token
from handyman.server.dashboard import router as dashboard
from handyman.server.mcp_route import McpEndpoint
from handyman.server.protocol.dispatcher import Dispatcher
from handyman.services import Services


def create_app(services: Services) -> FastAPI:
    """Build the application. Raises ConfigError for a set-up that cannot be served."""
    services.use(Registry)
    dispatcher = Dispatcher(services)

    # The argument may be another application, which mounts this one and borrows its lifespan.
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        # uvicorn waits for open requests before it ends the lifespan, and a command may run for an hour.
        _also_on_stop_signal(dispatcher.stop)
        async with aclosing(services):
            # A second Ctrl-C cancels the lifespan, which is no fault.
            with suppress(asyncio.CancelledError):
                yield

    app = FastAPI(
        title="Handyman",
        version=__version__,
        openapi_url=None,
        lifespan=lifespan,
        # OpenTelemetry that was set up for another program must not make this one report anywhere.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.state.services = services
    app.state.dispatcher = dispatcher
    app.state.token = access_token(services.settings)
    app.add_middleware(AccessGuard, settings=services.settings, token=app.state.token)
    app.routes.extend(Route(path, McpEndpoint()) for path in ("/mcp", "/mcp/"))
    app.add_api_route("/health", _health)
    # After `include_router`, `app.routes` would list the dashboard's routers and not their paths.
    app.routes.extend([*dashboard.api.routes, *dashboard.pages.routes])
    return app


async def _health() -> dict[str, str]:
    return {"status": "ok", "version": __version__}


def _also_on_stop_signal(action: Callable[[], None]) -> None:
    """Add `action` to the signal handlers that the ASGI server has set, and will remove when it ends."""
    loop = asyncio.get_running_loop()

    def handle(previous: Callable[..., object], number: int, frame: FrameType | None) -> None:
        loop.call_soon_threadsafe(action)
        previous(number, frame)

    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            if callable(previous := signal.getsignal(number)):
                signal.signal(number, partial(handle, previous))
