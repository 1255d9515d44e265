"""The one entry to every tool. It checks a call, routes it to its handler, and bounds the result."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from handyman.advice import lacking
from handyman.content import Failure
from handyman.errors import ConfigError, HandymanError, MissingPathError
from handyman.registry.arguments import prepare
from handyman.registry.catalogue import Catalogue, UnknownNameError, View
from handyman.registry.children.servers import Children
from handyman.registry.manifest import Tool
from handyman.registry.repeats import Repeats
from handyman.registry.results import Result, build_result
from handyman.registry.toolbox import Source, Toolbox
from handyman.runtime.call_log.recorder import CallLog
from handyman.sandbox.current_call import Call, during
from handyman.services import Context, Progress, Services, no_progress
from handyman.settings.load import PACKAGE_DIR
from handyman.text.clip import compact_json
from handyman.text.wording import shorten
from handyman.workspace.hearing import Hearing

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
        folders = (Path(os.path.abspath(folder)) for folder in settings.toolboxes)
        added = (Toolbox(folder, hot_reload=True, untrusted=settings.outer_dir) for folder in folders)
        self._sources: list[Source] = [builtin, *added]
        self._children = services.use(Children)
        self._sources += self._children.sources
        self._catalogue = Catalogue(self._sources, settings)
        self._reload_problem = ""
        self._path_order = _PathOrder()
        self._repeats = Repeats()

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
        context = Context(self._services, name, view.max_chars, progress, selection, view.strict, view.retry)
        self._services.use(Hearing).count_call(arguments)
        with lacking(catalogue.lacking(selection, name)):
            call = Call(name, view.hand_off, view.venv)
            result = await self._answer(catalogue.source_of[name], tool, arguments, context, call)
        return self._repeats.answer(name, arguments, result, strict=view.strict)

    async def _answer(
        self, source: Source, tool: Tool, arguments: Mapping[str, Any], context: Context, call: Call
    ) -> Result:
        cap = None if tool.entry.get("own_cap") else context.max_chars
        try:
            # A child server checks its own arguments.
            ready, notes = (dict(arguments), []) if source.manifest.prefix else prepare(tool, arguments)
            work, path = partial(_run, source, tool, ready, context, notes), ready.get("path")
            with during(call):
                value = await (self._path_order.run(tool, path, work) if isinstance(path, str) else work())
            # A remark may ask for another call, which the profile's words would contradict.
            if (then := tool.entry.get("then")) and not isinstance(value, Failure) and not call.remarks:
                notes.append(then)
            return _remarked(value, cap, call.remarks, notes)
        except HandymanError as error:
            return _remarked(Failure(str(error)), cap, call.remarks, context.retry_after(str(error)))
        except (Exception, SystemExit) as error:
            log.exception("%s raised", tool.name)
            cause = shorten(f"{type(error).__name__}: {error}", 300)
            return build_result(
                Failure(f"Internal error in {tool.name} ({cause}). The server's log has more."), None
            )


def _remarked(value: object, cap: int | None, remarks: list[str], notes: list[str]) -> Result:
    """Return the result with the remarks on its commands, for which the cap makes room."""
    remarks = list(dict.fromkeys(remarks))
    answer = value.value if isinstance(value, Failure) else value
    if not remarks or type(answer) is not dict or "remarks" in answer:
        return build_result(value, cap, [*notes, *remarks])
    # A program that joins the blocks of an answer in JSON could not parse it with a sentence added.
    answer = answer | {"remarks": remarks}
    room = cap and cap + len(compact_json({"remarks": remarks}))
    return build_result(Failure(answer) if isinstance(value, Failure) else answer, room, notes)


async def _run(
    source: Source, tool: Tool, arguments: dict[str, Any], context: Context, notes: list[str]
) -> object:
    run = partial(source.call, tool, context=context)
    try:
        return await run(arguments)
    except MissingPathError as error:
        # It is imported where it is used, since an IDE waits for each start of a stdio server.
        from handyman.registry.missing_paths import recover

        return await recover(error, run, tool, arguments, context, notes)


class _PathOrder:
    """Keeps the calls that name one path in the order in which they arrived.

    Some clients send all the calls of a model's turn at once. The file lock keeps such edits apart, but
    threads would take it in any order, and the model meant them one after another.
    """

    def __init__(self) -> None:
        self._last_edit: dict[str, asyncio.Future[None]] = {}

    async def run(self, tool: Tool, path: str, work: Callable[[], Awaitable[object]]) -> object:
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


def builtin_folder() -> Path:
    """Return the built-in toolbox's folder: inside the package in a wheel, and beside it in a checkout."""
    packaged = PACKAGE_DIR / "builtin"
    return packaged if packaged.is_dir() else PACKAGE_DIR.parent
