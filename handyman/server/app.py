"""The FastAPI application, for any ASGI server: `uvicorn main:app`."""

import asyncio
import signal
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from types import FrameType

from fastapi import FastAPI
from starlette.types import Lifespan, Receive, Scope, Send

from handyman import __version__
from handyman.server.gateway import Gateway
from handyman.services import Services


class Routes(FastAPI):
    """What the gateway does not answer itself."""

    def __init__(self, lifespan: Lifespan["Routes"] | None = None) -> None:
        super().__init__(
            title="Handyman",
            version=__version__,
            openapi_url=None,
            lifespan=lifespan,
            # OTEL_* variables that were set for another program must not make this one report anywhere.
            telemetry={"auto_configure": False},
        )
        self.add_api_route("/health", _health)


class Application(Routes):
    """The routes with the gateway in front, so that those which a user adds are guarded too."""

    def __init__(self, services: Services) -> None:
        """Raises ConfigError for a set-up that cannot be served."""
        self._gateway = Gateway(services, super().__call__)

        @asynccontextmanager
        async def lifespan(app: FastAPI) -> AsyncIterator[None]:
            _also_on_stop_signal(self._gateway.stop)
            try:
                yield
            finally:
                # Also after a second Ctrl-C, which cancels this: the process would wait for its jobs.
                await services.aclose()

        super().__init__(lifespan)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._gateway.app(scope, receive, send)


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
