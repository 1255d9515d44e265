"""Tells whether a change breaks a file's syntax.

Invariant: in doubt there is no verdict, since a false alarm keeps a model from making a right edit.
"""

import asyncio
import threading
from concurrent.futures import CancelledError

from handyman import limits
from handyman.errors import ToolError
from handyman.features.guards.file_kinds import syntax_of
from handyman.runtime.workers.pool import Workers
from handyman.services import Services

_MOST_CHARS = 2 * limits.MIB
# The file's lock is held meanwhile, so this is short.
_SECONDS = 5.0


def new_fault(services: Services, path: str, before: str | None, after: str) -> str:
    """Return a clause such as "line 12: '(' was never closed", or "" if the change brings no fault.

    `before` is None for a new file. The call blocks, so it belongs in a handler's thread.
    """
    if not syntax_of(path) or after == before or max(len(before or ""), len(after)) > _MOST_CHARS:
        return ""
    return services.use(_Parsers).ask(path, before, after)


class _Parsers:
    """Workers on an event loop of their own, since a handler's thread has no way to the server's."""

    def __init__(self, services: Services) -> None:
        self._workers = Workers(services)
        self._loop = asyncio.SelectorEventLoop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="handyman-syntax", daemon=True)
        self._thread.start()

    def ask(self, path: str, before: str | None, after: str) -> str:
        function = "handyman.features.guards.parsers:brought_fault"
        call = self._workers.run(function, path, before, after, seconds=_SECONDS, what="Parsing")
        try:
            future = asyncio.run_coroutine_threadsafe(call, self._loop)
            return str(future.result(2 * _SECONDS))
        except (ToolError, RuntimeError, TimeoutError, CancelledError):
            # The parser was too slow, or crashed, or the server is closing.
            return ""

    async def aclose(self) -> None:
        await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(self._end_workers(), self._loop))
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _end_workers(self) -> None:
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True)
        await self._workers.aclose()
