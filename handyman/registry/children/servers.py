"""The servers of `--mcp-config`, as one service."""

import asyncio
import logging
from collections.abc import Callable
from weakref import WeakSet

from handyman.registry.children.child import Child
from handyman.registry.children.launch import started_from
from handyman.registry.children.mcp_config import read_servers
from handyman.services import Services

log = logging.getLogger(__name__)

LISTING_SECONDS = 10


class Children:
    def __init__(self, services: Services) -> None:
        settings = services.settings
        path = settings.mcp_config
        servers = read_servers(path) if path and not started_from(path, settings) else []
        self.sources = [Child(server, settings) for server in servers]
        self._overdue: WeakSet[asyncio.Task[str]] = WeakSet()

    async def ready(self, wanted: Callable[[str], bool], *, patient: bool) -> None:
        """Wait for the wanted servers' tools. A slow start delays one listing, but not later ones."""
        tasks = {
            task: child.name
            for child in self.sources
            if wanted(child.manifest.prefix) and (task := child.listing())
            if not task.done() and (patient or task not in self._overdue)
        }
        if tasks:
            _, late = await asyncio.wait(tasks, timeout=None if patient else LISTING_SECONDS)
            self._overdue.update(late)
            for task in late:
                log.warning("Server '%s' has not listed its tools yet; they come later.", tasks[task])

    async def ready_for(self, tool: str, wanted: Callable[[str], bool]) -> None:
        """Start the server that would have this tool. Raise ToolError if it cannot be started."""
        for child in self.sources:
            if tool.startswith(child.manifest.prefix) and wanted(child.manifest.prefix):
                await child.running()

    async def aclose(self) -> None:
        await asyncio.gather(*(child.aclose() for child in self.sources))
