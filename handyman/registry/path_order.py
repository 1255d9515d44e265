"""Keeps the calls that name one path in the order in which they arrived.

Some clients send all the calls of a model's turn at once. The file lock keeps such edits apart, but
threads would take it in any order, and the model meant them one after another.
"""

import asyncio
import os
from collections.abc import Awaitable, Callable
from typing import TypeVar

from handyman.registry.manifest import Tool

T = TypeVar("T")


class PathOrder:
    def __init__(self) -> None:
        self._last_edit: dict[str, asyncio.Future[None]] = {}

    async def run(self, tool: Tool, path: str, work: Callable[[], Awaitable[T]]) -> T:
        """Run `work` once the earlier edits of `path` have ended."""
        key, done = os.path.normpath(path), asyncio.get_running_loop().create_future()
        earlier = self._last_edit.get(key)
        # A program or a remote call may take long, and nothing should have to wait for it.
        if not (tool.read_only or tool.annotations["openWorldHint"] or tool.entry.get("starts_jobs")):
            self._last_edit[key] = done
        try:
            if earlier:
                await asyncio.shield(earlier)
            return await work()
        finally:
            if earlier and not earlier.done():
                # This call was cancelled while it waited. Later calls must still wait for the earlier ones.
                earlier.add_done_callback(lambda _: self._end(key, done))
            else:
                self._end(key, done)

    def _end(self, key: str, done: asyncio.Future[None]) -> None:
        done.set_result(None)
        if self._last_edit.get(key) is done:
            del self._last_edit[key]
