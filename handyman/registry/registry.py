"""The one entry to every tool. It checks a call, routes it to its handler, and bounds the result."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from handyman.content import Failure
from handyman.errors import ConfigError, HandymanError
from handyman.registry.arguments import prepare
from handyman.registry.catalogue import Catalogue, UnknownNameError, View
from handyman.registry.children.servers import Children
from handyman.registry.manifest import Tool
from handyman.registry.path_order import PathOrder
from handyman.registry.results import Result, build_result
from handyman.registry.toolbox import Source, Toolbox, user_toolbox
from handyman.runtime.call_log.recorder import CallLog
from handyman.services import Context, Progress, Services, no_progress
from handyman.settings.load import PACKAGE_DIR
from handyman.text.wording import shorten

log = logging.getLogger(__name__)


class Registry:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._log = services.use(CallLog)
        settings = services.settings
        builtin = Toolbox(builtin_folder(), hot_reload=settings.hot_reload)
        if not settings.hot_reload:
            # The model can write to this code, so none of it may be left to load later.
            builtin.load_all()
        self._sources: list[Source] = [builtin, *(user_toolbox(f, settings) for f in settings.toolboxes)]
        self._children = services.use(Children)
        self._sources += self._children.sources
        self._catalogue = Catalogue(self._sources, settings)
        self._reload_problem = ""
        self._path_order = PathOrder()

    @property
    def catalogue(self) -> Catalogue:
        """The tools as the manifests stand now. A broken change is reported, and the last good set stays."""
        try:
            if sum(source.refresh() for source in self._sources):
                self._catalogue = Catalogue(self._sources, self._services.settings)
                self._reload_problem = ""
        except ConfigError as error:
            log.warning("A changed toolbox was not loaded. %s", error)
            self._reload_problem = f" A changed toolbox was not loaded. {error}"
        return self._catalogue

    async def ready(self, *, patient: bool = False) -> None:
        """Start any child servers, and wait a while for their tools. Await this before listing tools.

        A `patient` caller waits until each has listed them or run into its timeout.
        """
        await self._children.ready(self.catalogue.may_permit, patient=patient)

    def view(self, selection: str = "") -> View:
        """Return the tools of a client with this selection. An unknown name raises UnknownNameError."""
        return self.catalogue.view(selection)

    async def call(
        self, name: str, arguments: Mapping[str, Any], selection: str = "", progress: Progress = no_progress
    ) -> Result:
        """Call a tool. One that is not on offer raises UnknownNameError; any other failure is a result."""
        return await self._log.record(name, arguments, self._call(name, arguments, selection, progress))

    async def _call(
        self, name: str, arguments: Mapping[str, Any], selection: str, progress: Progress
    ) -> Result:
        catalogue = self.catalogue
        if name not in catalogue.tools:
            try:
                await self._children.ready_for(name, catalogue.may_permit)
            except HandymanError as error:
                return build_result(Failure(str(error)), None)
            catalogue = self.catalogue
        view = catalogue.view(selection)
        tool = view.callable.get(name)
        if tool is None:
            raise UnknownNameError(catalogue.why_not(name, view) + self._reload_problem)
        context = Context(self._services, name, view.max_chars, progress, selection)
        try:
            return await self._run(tool, catalogue.source_of[name], arguments, context)
        except HandymanError as error:
            return build_result(Failure(str(error)), _cap(tool, context))
        except (Exception, SystemExit) as error:
            log.exception("%s raised", name)
            cause = shorten(f"{type(error).__name__}: {error}", 300)
            return build_result(
                Failure(f"Internal error in {name} ({cause}). The server's log has more."), None
            )

    async def _run(
        self, tool: Tool, source: Source, arguments: Mapping[str, Any], context: Context
    ) -> Result:
        # A child server checks its own arguments.
        ready, notes = (dict(arguments), []) if source.manifest.prefix else prepare(tool, arguments)

        async def work() -> object:
            handler = await source.handler(tool)
            return await handler(ready, context)

        path = ready.get("path")
        value = await (self._path_order.run(tool, path, work) if isinstance(path, str) else work())
        return build_result(value, _cap(tool, context), notes)


def _cap(tool: Tool, context: Context) -> int | None:
    return None if tool.entry.get("own_cap") else context.max_chars


def builtin_folder() -> Path:
    """Return the built-in toolbox's folder: inside the package in a wheel, and beside it in a checkout."""
    packaged = PACKAGE_DIR / "builtin"
    return packaged if packaged.is_dir() else PACKAGE_DIR.parent
