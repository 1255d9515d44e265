"""Finds and reads XML reports in the workspace. Build folders are git-ignored, so no ignore rule applies."""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from handyman import limits
from handyman.errors import ToolError
from handyman.runtime.workers.pool import Workers
from handyman.services import Context
from handyman.text.wording import size
from handyman.workspace.paths import Workspace, join

REPORT_BYTES = 128 * limits.MIB
_ENTRIES = 200_000
_PARSE_SECONDS = 60


class Stamp(NamedTuple):
    """The parts of a file's status that change when it is written again, whatever the clock says."""

    modified: int
    changed: int
    inode: int
    size: int


@dataclass(frozen=True)
class Saved:
    """The reports that an earlier run left, newest first, with a warning if they are stale."""

    content: dict[str, bytes]
    warning: dict[str, str]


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
                found[path] = _stamp(status)
    return found


def read(workspace: Workspace, paths: Iterable[str]) -> dict[str, bytes]:
    content, room = {}, REPORT_BYTES
    for path in paths:
        content[path] = workspace.read_start(path, room + 1)
        room -= len(content[path])
        if room < 0:
            raise ToolError(f"With {path}, the reports are over the limit of {size(REPORT_BYTES)}.")
    return content


def written_since(workspace: Workspace, folders: list[str], known: Mapping[str, Stamp]) -> dict[str, bytes]:
    now = stamps(workspace, folders)
    return read(workspace, [path for path in sorted(now) if now[path] != known.get(path)])


def saved(workspace: Workspace, places: Sequence[str], advice: str) -> Saved:
    """Read the reports from the first of `places` that has any. A place is a folder or one file."""
    for place in map(workspace.resolve, places):
        status = workspace.status(place)
        is_file = status and not stat.S_ISDIR(status.st_mode)
        found = {place: _stamp(status)} if status and is_file else stamps(workspace, [place])
        if found:
            paths = sorted(found, key=lambda path: (-found[path].modified, path))
            return Saved(read(workspace, paths), _staleness(workspace, paths[0], found[paths[0]]))
    raise ToolError(f"There is no XML report in {places[0]}. {advice}")


def _staleness(workspace: Workspace, report: str, written: Stamp) -> dict[str, str]:
    module, in_build, _ = f"/{report}".partition("/build/")
    sources = stamps(workspace, [join(module[1:], "src")], "") if in_build else {}
    if any(stamp.modified > written.modified for stamp in sources.values()):
        return {"stale": "Source files changed after this was written. Run the tests again."}
    return {}


def _stamp(status: os.stat_result) -> Stamp:
    return Stamp(status.st_mtime_ns, status.st_ctime_ns, status.st_ino, status.st_size)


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
