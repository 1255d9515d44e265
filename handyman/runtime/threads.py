"""Blocking work, kept off the event loop.

Invariants: work never waits for a thread, so slow calls cannot stall the others. Threads are made on
demand and kept. At its exit, the process waits for the work that has begun.

It is not a ThreadPoolExecutor, whose second future and cold threads add a sixth to a quick call's time.
"""

import asyncio
import atexit
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_Inbox = SimpleQueue[Callable[[], object]]
"""Each thread has one, and calls what is put there."""

_all: list[_Inbox] = []
_idle: list[_Inbox] = []
"""A stack, so that work goes to the thread whose memory is still in the processor's caches."""


def in_thread(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
    """Start `function` in a thread. Cancelling the future does not interrupt it."""
    future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
    try:
        inbox = _idle.pop()
    except IndexError:
        inbox = _new_thread()
    inbox.put(partial(_do, future, partial(function, *args, **kwargs), inbox))
    return future


def _new_thread() -> _Inbox:
    inbox: _Inbox = SimpleQueue()
    threading.Thread(target=_serve, args=[inbox], name="handyman", daemon=True).start()
    _all.append(inbox)
    return inbox


def _serve(inbox: _Inbox) -> None:
    while True:
        inbox.get()()


def _do(future: asyncio.Future[Any], work: Callable[[], object], inbox: _Inbox) -> None:
    value, error = None, None
    try:
        value = work()
    except BaseException as raised:
        # A future refuses StopIteration, and would never be done.
        error = RuntimeError("the work raised StopIteration") if isinstance(raised, StopIteration) else raised
    _idle.append(inbox)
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
    """The threads stay, since another exit handler may still need one."""
    for inbox in _all:
        reached = threading.Event()
        inbox.put(reached.set)
        reached.wait()


# A forked child has none of the threads.
os.register_at_fork(after_in_child=_all.clear)
os.register_at_fork(after_in_child=_idle.clear)
