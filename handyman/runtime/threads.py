"""Runs blocking work off the event loop.

Invariants: each piece of work gets a thread of its own, so slow calls cannot stall the others, as they
would in asyncio's small pool. At its exit, the process waits for the work that has begun.
"""

import asyncio
import atexit
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_NAME = "handyman-work"


def in_thread(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
    """Start `function` in a thread. Cancelling the future does not interrupt it."""
    future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
    work = partial(copy_context().run, function, *args, **kwargs)
    # Threads that a handler starts inherit the daemon flag, and so cannot keep the process alive.
    threading.Thread(target=_do, args=(future, work), name=_NAME, daemon=True).start()
    return future


def _do(future: asyncio.Future[Any], work: Callable[[], object]) -> None:
    value, error = None, None
    try:
        value = work()
    except BaseException as raised:
        # A future refuses StopIteration, and would never be done.
        error = RuntimeError("the work raised StopIteration") if isinstance(raised, StopIteration) else raised
    with suppress(RuntimeError):  # The loop has closed meanwhile.
        future.get_loop().call_soon_threadsafe(_settle, future, value, error)
    # The error's traceback holds this frame, and the cycle would keep all the work's data alive.
    del future, error


def _settle(future: asyncio.Future[Any], value: object, error: BaseException | None) -> None:
    if future.cancelled():
        return
    if error is None:
        future.set_result(value)
    else:
        future.set_exception(error)


@atexit.register
def _wait_for_work() -> None:
    for thread in threading.enumerate():
        if thread.name == _NAME:
            thread.join()
