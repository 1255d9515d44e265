"""Walks the workspace without following links."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from handyman.services import Services
from handyman.workspace.paths import Workspace, join
from handyman.workspace.search.ignore import IgnoreRules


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
    services: Services, start: str, max_depth: float = math.inf, *, skip_build: bool = False
) -> Iterator[Entry]:
    """Yield what git does not ignore below `start`, breadth first, so that a cut loses the deepest."""
    workspace = services.use(Workspace)
    rules = IgnoreRules(services, start, skip_build=skip_build)
    folders = [(start, 1)]
    for folder, depth in folders:
        entries: list[tuple[str, str]] = []
        # A folder further down may be unreadable, or be removed by a command just now.
        with workspace.explaining(start) if folder == start else suppress(OSError):
            entries = workspace.entries(folder)
        for name, kind in entries:
            path = join(folder, name)
            if not rules.ignores(path, is_folder=kind == "folder"):
                yield Entry(path, kind, depth)
                if kind == "folder" and depth < max_depth:
                    folders.append((path, depth + 1))
