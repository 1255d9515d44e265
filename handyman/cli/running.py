"""Running a subcommand's asynchronous work, and leaving nothing behind."""

import asyncio
import os
import signal
import threading
from collections.abc import Coroutine
from contextlib import aclosing
from typing import Any, TypeVar

from handyman.services import Services

T = TypeVar("T")


def run_and_close(work: Coroutine[Any, Any, T], services: Services) -> T:
    async def run() -> T:
        async with aclosing(services):
            return await work

    return asyncio.run(run())


def exit_soon(seconds: float = 5) -> None:
    """End the process within `seconds`, even if a handler is still running in its thread.

    An edit gets that time to finish, whatever signal follows. One that is cut off even so is atomic and
    journalled.
    """
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    timer = threading.Timer(seconds, os._exit, [0])
    timer.daemon = True
    timer.start()
