"""Blocking work, kept off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

from handyman import limits

P = ParamSpec("P")
T = TypeVar("T")

# asyncio's own pool has a handful of threads, so a few slow calls would stall all the others.
# Threads are made on demand: an idle server has none.
_POOL = ThreadPoolExecutor(2 * limits.CALLS_IN_FLIGHT, thread_name_prefix="handyman")


def in_thread(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> asyncio.Future[T]:
    """Start `function` in a thread. Cancelling the future does not interrupt it."""
    return asyncio.get_running_loop().run_in_executor(_POOL, partial(function, *args, **kwargs))
