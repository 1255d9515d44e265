"""Adds a dependency as one edit of both files, or changes nothing."""

import asyncio

from handyman.errors import ToolError
from handyman.features.gradle.dependency import Dependency
from handyman.features.gradle.project import CATALOG, Project, require_small
from handyman.runtime.threads import in_thread
from handyman.runtime.workers.pool import Workers
from handyman.services import Context
from handyman.workspace.editor import Editor
from handyman.workspace.edits.diff import short_diff
from handyman.workspace.paths import Workspace, join

_DECLARE = "handyman.features.gradle.declaring:declare"
_SECONDS = 30


async def add(ctx: Context, wanted: Dependency, module: str, to_catalog: bool) -> str:
    return await in_thread(_add, ctx, asyncio.get_running_loop(), wanted, module, to_catalog)


def _add(
    ctx: Context, loop: asyncio.AbstractEventLoop, wanted: Dependency, module: str, to_catalog: bool
) -> str:
    """Make the edit. This runs in a thread, which holds the files' locks while a worker parses them."""
    editor, project = ctx.use(Editor), Project(ctx.use(Workspace))
    folder = project.module(module).folder
    found = project.build_file(folder)
    if found is None:
        raise ToolError(f"There is no {join(folder, 'build.gradle')}, with or without .kts.{project.listing}")
    build_file, catalog = editor.target(found), editor.target(CATALOG) if to_catalog else None
    paths = [catalog, build_file] if catalog else [build_file]
    with editor.editing(ctx.tool, *paths) as plan:
        documents = [plan.read_or_new(path) for path in paths]
        for document in documents:
            require_small(document.path, len(document.text))
        texts = {document.path: document.text for document in documents}
        declaring = ctx.use(Workers).run(
            _DECLARE, wanted, texts, build_file, catalog, seconds=_SECONDS, what="Reading the build files"
        )
        # The worker has its own deadline. This one frees the thread if the loop has ended.
        edited, remark = asyncio.run_coroutine_threadsafe(declaring, loop).result(2 * _SECONDS)
        changed = [document for document in documents if edited[document.path] != document.text]
        for document in changed:
            plan.update(document, edited[document.path])
    summary = f"{build_file} has {wanted.configuration} {wanted.module}:{wanted.version} ({plan.receipt})."
    diffs = [f"{d.path}\n{short_diff(d.text, edited[d.path])}" for d in changed]
    return "\n".join(filter(None, [summary, remark, *diffs]))
