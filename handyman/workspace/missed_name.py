"""Finds the real paths behind one that does not exist, for a model that will not go and look."""

import os
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from rapidfuzz import fuzz
from rapidfuzz.distance import Prefix

from handyman.errors import ToolError
from handyman.services import Services
from handyman.text.path_names import as_seen, tidied
from handyman.text.wording import named
from handyman.workspace.paths import ROOT, Workspace
from handyman.workspace.search.walk import list_folder, walk

_LOOKED_AT = 5000
_NEAR = 80


@dataclass(frozen=True)
class RealNames:
    same: list[str]
    """The paths with the same last name. Only those that share the most folders with it are kept."""
    others: list[str]
    """The nearly equal names if there are any, or else all, with the most alike first."""

    def __str__(self) -> str:
        if len(self.same) == 1:
            return f"There is {self.same[0]}."
        paths = self.same or self.others
        return f"The project has: {named(paths)}." if paths else "The project has none."


def real_names(services: Services, missing: str, *, folders: bool = False) -> RealNames:
    """Compare `missing` with the workspace's files or, if a folder is wanted, with its folders first."""
    workspace = services.use(Workspace)
    entries = list(islice(walk(services, ROOT, skip_build=True), _LOOKED_AT))
    # The path's own folder may be one that git ignores, or lie beyond the limit.
    with suppress(ToolError):
        entries += list_folder(workspace, workspace.resolve(os.path.dirname(missing)))[:_LOOKED_AT]
    is_folder = {entry.path: entry.kind == "folder" for entry in entries}
    wanted = _backwards(tidied(missing))
    shared = {path: Prefix.similarity(wanted, _backwards(path)) for path in is_folder}
    most = max(shared.values(), default=0)
    likeness = {path: fuzz.ratio(wanted[0][:200], _backwards(path)[0]) for path in is_folder}
    ranked = sorted(is_folder, key=lambda path: (is_folder[path] != folders, -likeness[path]))
    listed = [path for path in ranked if folders or not is_folder[path]]
    near = [path for path in listed if likeness[path] >= _NEAR] if len(listed) > 20 else []
    return RealNames([path for path in shared if shared[path] == most > 0], near or listed)


def _backwards(path: str) -> list[str]:
    return as_seen(path).casefold().rstrip("/").split("/")[::-1]
