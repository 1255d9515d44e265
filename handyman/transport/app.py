"""The FastAPI application."""

import asyncio
import signal
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from types import FrameType

from fastapi import FastAPI
from starlette.routing import Route

from handyman import __version__
from handyman.protocol.dispatcher import Dispatcher
from handyman.registry.registry import Registry
from handyman.services import Services
from handyman.transport.access import AccessGuard, access_token
from handyman.transport.http import McpEndpoint


def create_app(services: Services) -> FastAPI:
    """Raises ConfigError for a set-up that cannot be served."""
    services.use(Registry)
    dispatcher = Dispatcher(services)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        # uvicorn waits for open requests before it ends the lifespan, and a command may run for an hour.
        _also_on_stop_signal(dispatcher.stop)
        yield
        await services.aclose()

    app = FastAPI(title="Handyman", version=__version__, openapi_url=None, lifespan=lifespan)
    endpoint = McpEndpoint(dispatcher)
    app.router.routes += [Route("/mcp", endpoint), Route("/mcp/", endpoint)]

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok", "version": __version__}

    app.add_middleware(AccessGuard, settings=services.settings, token=access_token(services.settings))
    return app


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
