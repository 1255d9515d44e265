"""Walks the workspace without following links."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from heapq import heappop, heappush

from handyman.services import Services
from handyman.workspace.paths import Workspace, join
from handyman.workspace.search.ignore import IgnoreRules, in_build_output, is_build_output


@dataclass(frozen=True)
class Entry:
    path: str
    kind: str
    """The kind is "folder", "file", "link" or "special"."""
    depth: int
    ignored: bool = False


def list_folder(workspace: Workspace, folder: str) -> list[Entry]:
    """List one folder, with its subfolders first. What git ignores is included."""
    with workspace.explaining(folder):
        entries = [Entry(join(folder, name), kind, 1) for name, kind in workspace.entries(folder)]
    return sorted((e for e in entries if not workspace.is_hidden(e.path)), key=lambda e: e.kind != "folder")


def walk(
    services: Services,
    start: str,
    max_depth: float = math.inf,
    *,
    skip_build: bool = False,
    with_ignored: bool = False,
) -> Iterator[Entry]:
    """Yield what git does not ignore below `start`, so that a cut loses build output, and then the deepest.

    `with_ignored` adds what is ignored, except for what is inside an ignored folder of build output.
    """
    workspace = services.use(Workspace)
    rules = IgnoreRules(services, start, skip_build=skip_build)
    folders = [(False, False, 1, start)]
    while folders:
        *_, depth, folder = heappop(folders)
        entries: list[tuple[str, str]] = []
        # A folder further down may be unreadable, or be removed by a command just now.
        with workspace.explaining(start) if folder == start else suppress(OSError):
            entries = workspace.entries(folder)
        for name, kind in entries:
            path = join(folder, name)
            ignored = rules.ignores(path, is_folder=kind == "folder")
            if ignored and (not with_ignored or name == ".git" or workspace.is_hidden(path)):
                continue
            yield Entry(path, kind, depth, ignored)
            if kind == "folder" and depth < max_depth and not (ignored and is_build_output(path)):
                heappush(folders, (in_build_output(f"{path}/"), ignored, depth + 1, path))
