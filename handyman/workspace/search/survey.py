"""Looks at what a folder holds, to find files by name and to tell what a search has passed over."""

from contextlib import suppress

from handyman.services import Services
from handyman.workspace.paths import Workspace
from handyman.workspace.search.candidates import Deadline, OutOfTimeError
from handyman.workspace.search.globs import file_matcher
from handyman.workspace.search.ripgrep import Query
from handyman.workspace.search.walk import Entry, walk

_SECONDS = 4
_SMALL_FOLDER = 250
_FOLDER_COST = 8


class Survey:
    def __init__(self, services: Services, query: Query, start: str) -> None:
        self.files = [Entry(start, "file", 0)]
        if services.use(Workspace).is_folder(start):
            self.files, deadline, wanted = [], Deadline(_SECONDS), file_matcher(query.file_glob)
            with suppress(OutOfTimeError):
                for entry in walk(services, start):
                    deadline.seconds_left()
                    if entry.kind == "file" and wanted(entry.path):
                        self.files.append(entry)


def files_if_few(services: Services, start: str) -> list[str]:
    """Return the files of a small folder. Give up early on a larger one, so that no search is slowed."""
    paths, cost = [], 0
    for entry in walk(services, start, skip_build=True) if services.use(Workspace).is_folder(start) else ():
        cost += _FOLDER_COST if entry.kind == "folder" else 1
        if cost > _SMALL_FOLDER:
            return []
        if entry.kind == "file":
            paths.append(entry.path)
    return paths
