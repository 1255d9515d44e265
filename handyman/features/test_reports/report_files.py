"""Finds and reads XML reports in the workspace. Build folders are git-ignored, so no ignore rule applies."""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any

from handyman import limits
from handyman.errors import ToolError
from handyman.runtime.workers.pool import Workers
from handyman.services import Context
from handyman.text.wording import size
from handyman.workspace.paths import Workspace, join

_REPORT_BYTES = 128 * limits.MIB
_ENTRIES = 200_000
_PARSE_SECONDS = 60
# One of these changes when a file is written again, whatever the clock says.
_VERSION = attrgetter("st_mtime_ns", "st_ctime_ns", "st_ino", "st_size")

Stamp = os.stat_result


async def parsed(ctx: Context, function: str, *arguments: object) -> Any:
    """Run the function `module:name` of this package in a worker, where a timeout can stop it."""
    what = "Reading the results"
    return await ctx.use(Workers).run(
        f"{__package__}.{function}", *arguments, seconds=_PARSE_SECONDS, what=what
    )


def stamps(workspace: Workspace, folders: Iterable[str], suffix: str = ".xml") -> dict[str, Stamp]:
    found = {}
    for path in _files(workspace, folders):
        # A running build may remove it just now.
        with suppress(ToolError):
            if path.lower().endswith(suffix) and (status := workspace.status(path)):
                found[path] = status
    return found


def _read(workspace: Workspace, paths: Iterable[str]) -> dict[str, bytes]:
    content, room = {}, _REPORT_BYTES
    for path in paths:
        content[path] = workspace.read_start(path, room + 1)
        room -= len(content[path])
        if room < 0:
            raise ToolError(f"With {path}, the reports are over the limit of {size(_REPORT_BYTES)}.")
    return content


def written_since(workspace: Workspace, folders: list[str], known: Mapping[str, Stamp]) -> dict[str, bytes]:
    now = stamps(workspace, folders)
    fresh = (path for path in now if path not in known or _VERSION(now[path]) != _VERSION(known[path]))
    return _read(workspace, sorted(fresh))


def saved(
    workspace: Workspace, places: Sequence[str], advice: str
) -> tuple[dict[str, bytes], dict[str, str]]:
    """Return the reports in the first folder or file that has any, newest first, and a warning if stale."""
    for place in map(workspace.resolve, places):
        status = workspace.status(place)
        found = {place: status} if status and not stat.S_ISDIR(status.st_mode) else stamps(workspace, [place])
        if found:
            paths = sorted(found, key=lambda path: (-found[path].st_mtime_ns, path))
            return _read(workspace, paths), _staleness(workspace, paths[0], found[paths[0]])
    raise ToolError(f"There is no XML report in {places[0]}. {advice}")


def _staleness(workspace: Workspace, report: str, written: Stamp) -> dict[str, str]:
    module, in_build, _ = f"/{report}".partition("/build/")
    sources = stamps(workspace, [join(module[1:], "src")], "") if in_build else {}
    if any(source.st_mtime_ns > written.st_mtime_ns for source in sources.values()):
        return {"stale": "Source files changed after this was written. Run the tests again."}
    return {}


def _files(workspace: Workspace, starts: Iterable[str]) -> Iterator[str]:
    folders, seen = list(starts), 0
    for folder in folders:
        entries: list[tuple[str, str]] = []
        with suppress(OSError):
            entries = workspace.entries(folder)
        seen += len(entries)
        if seen > _ENTRIES:
            raise ToolError(f"{folders[0]} holds over {_ENTRIES} files, too many to look for reports in.")
        for name, kind in entries:
            path = join(folder, name)
            if kind == "folder" and not workspace.is_hidden(path):
                folders.append(path)
            # macOS leaves a `._` twin beside each file that it copies.
            elif kind == "file" and not name.startswith("._"):
                yield path
