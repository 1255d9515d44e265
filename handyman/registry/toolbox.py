"""A folder with `tools.json` and `tools/`, loaded by path and reloaded when its files change."""

import asyncio
import inspect
import logging
import os
import sys
import threading
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any, Protocol

from handyman.errors import ConfigError, ToolError
from handyman.registry.manifest import Manifest, Tool, read_manifest
from handyman.runtime.threads import in_thread
from handyman.services import Context
from handyman.settings.saved import leads_through

log = logging.getLogger(__name__)

Stamp = tuple[int, int, int] | None


class Handler:
    """A function of a toolbox's module, which runs a tool."""

    def __init__(self, module: ModuleType, name: str) -> None:
        self.function: Callable[..., Any] = getattr(module, name)
        self._takes_context = "ctx" in inspect.signature(self.function).parameters
        self._is_async = inspect.iscoroutinefunction(self.function)

    def __call__(self, arguments: dict[str, Any], context: Context) -> Awaitable[object]:
        given = {**arguments, "ctx": context} if self._takes_context else arguments
        return self.function(**given) if self._is_async else in_thread(self.function, **given)


class Source(Protocol):
    """A source of tools, which is either a toolbox or a child server."""

    name: str
    manifest: Manifest

    def refresh(self) -> bool:
        """True if the manifest has changed. This is called for each request, so it must be cheap."""

    async def call(self, tool: Tool, arguments: dict[str, Any], context: Context) -> object: ...


class Toolbox:
    def __init__(self, folder: Path, *, hot_reload: bool, untrusted: Path | None = None) -> None:
        """Read the manifest. Nothing is loaded from the folder `untrusted`, or through a link in it."""
        self._untrusted = untrusted
        self.name = str(folder)
        self._hot_reload = hot_reload
        self._manifest_path = os.path.join(folder, "tools.json")
        self._stamp = _stamp(self._manifest_path)
        self.manifest = read_manifest(self._trusted(self._manifest_path))
        self._modules: dict[str, tuple[Stamp, ModuleType]] = {}
        self._handler = lru_cache(Handler)
        self._arrivals: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._locks: dict[str, threading.Lock] = {}

    def refresh(self) -> bool:
        """Reload a changed manifest. A broken one raises ConfigError once, and the last good one stays."""
        if not self._hot_reload or (stamp := _stamp(self._manifest_path)) == self._stamp:
            return False
        self._stamp = stamp
        self.manifest = read_manifest(self._trusted(self._manifest_path))
        return True

    async def call(self, tool: Tool, arguments: dict[str, Any], context: Context) -> object:
        handler = await self.handler(tool)
        return await handler(arguments, context)

    async def handler(self, tool: Tool) -> Handler:
        name = tool.entry["module"]
        # Without this lock, later calls would overtake the one that waits for the module to load.
        async with self._arrivals[name]:
            module = self._current(name) or await in_thread(self._load, name)
        function = tool.name.replace("-", "_").replace(".", "_")
        if not callable(getattr(module, function, None)):
            raise ToolError(f"{tool.name} cannot run: tools/{name}.py has no function of that name.")
        return self._handler(module, function)

    def load_all(self) -> None:
        for name in {tool.entry["module"] for tool in self.manifest.tools}:
            self._load(name)

    def _trusted(self, path: str) -> Path:
        if self._untrusted and leads_through(Path(path), self._untrusted):
            raise ConfigError(
                f"--toolbox: {path} is inside the workspace, where the model could rewrite it "
                "and so run code outside the sandbox. Move it elsewhere."
            )
        return Path(path)

    def _path(self, name: str) -> str:
        return f"{self.name}/tools/{name}.py"

    def _current(self, name: str) -> ModuleType | None:
        """Return the loaded module, unless its file has changed since."""
        stamp, module = self._modules.get(name, (None, None))
        return None if self._hot_reload and stamp != _stamp(self._path(name)) else module

    def _load(self, name: str) -> ModuleType:
        # The thread of a cancelled call may still be loading this module.
        with self._locks.setdefault(name, threading.Lock()):
            if module := self._current(name):
                return module
            path = str(self._trusted(self._path(name)))
            stamp = _stamp(path)
            module = ModuleType(f"handyman_toolbox_{id(self):x}_{name}")
            module.__file__ = path
            # Dataclasses look their module up by name.
            sys.modules[module.__name__] = module
            try:
                # Cached bytecode is matched to its source by the second, and would miss a quick change.
                exec(compile(Path(path).read_bytes(), path, "exec"), module.__dict__)
            except (Exception, SystemExit) as error:
                log.warning("%s does not load", path, exc_info=True)
                raise ToolError(
                    f"This tool cannot run: tools/{name}.py does not load ({type(error).__name__}: {error}). "
                    "Other tools still work."
                ) from None
            self._modules[name] = stamp, module
            return module


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_size, status.st_ino
