"""Finds the real paths behind one that does not exist, for a model that will not go and look."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from rapidfuzz import fuzz
from rapidfuzz.distance import Prefix

from handyman.errors import ToolError
from handyman.services import Services
from handyman.text.path_names import ancestors, as_seen, tidied
from handyman.workspace.paths import ROOT, Workspace
from handyman.workspace.search.file_names import named_like
from handyman.workspace.search.walk import list_folder, walk

_LOOKED_AT = 5000
_NEAR = 80


@dataclass(frozen=True)
class RealNames:
    same: list[str]
    """The paths with the same last name. Only those that share the most folders with it are kept."""
    near: list[str]
    """The paths with nearly that name, or else with most of its words."""
    namesakes: list[str]
    """Those of `near` whose name differs only in its extension."""
    every: list[str]
    """All paths, with the most alike first."""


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
    stem = _stem(wanted[0])[:200]
    names = {path: _backwards(path)[0] for path in is_folder}
    likeness = {p: max(fuzz.ratio(wanted[0], n), fuzz.ratio(stem, _stem(n))) for p, n in names.items()}
    ranked = sorted(is_folder, key=lambda path: (is_folder[path] != folders, -likeness[path]))
    every = [path for path in ranked if folders or not is_folder[path]]
    near = [path for path in every if likeness[path] >= _NEAR] or named_like(
        every, stem, 0 if folders else 0.5
    )
    # Numbers tell apart the files of a series, such as the logs of two years.
    near = [path for path in near if _numbers(stem) in ([], _numbers(_stem(names[path])))]
    namesakes = [path for path in near if _stem(names[path]) == stem]
    return RealNames([path for path in shared if shared[path] == most > 0], near, namesakes, every)


def place_for_new(workspace: Workspace, outside: str) -> str:
    """Return the longest end of an outside path that starts in a real folder, or else its last name."""
    path = os.path.normpath(tidied(outside)).lstrip("/")
    for end in (path, *(path[len(above) + 1 :] for above in ancestors(path))):
        with suppress(ToolError):
            if workspace.is_folder(workspace.resolve(end.partition("/")[0])):
                return end
    return os.path.basename(path)


def _backwards(path: str) -> list[str]:
    return as_seen(path).casefold().rstrip("/").split("/")[::-1]


def _numbers(name: str) -> list[str]:
    return re.findall("[0-9]+", name)


def _stem(name: str) -> str:
    return os.path.splitext(name)[0]
