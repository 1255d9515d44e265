"""The workspace's files as a subject of the journal. Every edit and every undo is made here.

A server that is killed while it writes may leave a temporary file. So a writer first leaves a note of its
targets in the state folder, and holds a shared lock on the folder of notes until it has taken that note away.
The kernel drops a dead process's lock. Whoever gets the lock exclusively therefore knows that nobody is
writing, and that each note is a dead writer's.
"""

import errno
import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from handyman import limits
from handyman.errors import ToolError, explain
from handyman.services import Services
from handyman.settings.folder_lock import folder_lock
from handyman.workspace import atomic
from handyman.workspace.journal.changes import Change, State
from handyman.workspace.paths import Workspace


class Files:
    """The subject whose targets are canonical paths. A state's kind is file, folder, link or special."""

    name = "file"

    def __init__(self, services: Services) -> None:
        self._workspace = services.use(Workspace)
        self._notes = services.settings.state_dir / "writing"
        # Servers that share the notes may have narrowed the workspace, each in its own way.
        self._whole = Workspace(services, services.settings.outer_dir)

    @contextmanager
    def read(self, target: str) -> Iterator[tuple[State | None, Iterable[bytes]]]:
        status = self._workspace.status(target)
        if status is None:
            yield None, ()
        elif stat.S_ISREG(status.st_mode):
            with self._workspace.open(target) as file:
                details = atomic.describe(os.fstat(file.fileno()), file.fileno())
                yield State("file", details=details), iter(partial(file.read, limits.MIB), b"")
        elif stat.S_ISLNK(status.st_mode):
            with self._workspace.explaining(target), self._workspace.parent(target) as (folder, name):
                yield State("link"), [os.fsencode(os.readlink(name, dir_fd=folder))]
        else:
            kind = "folder" if stat.S_ISDIR(status.st_mode) else "special"
            yield State(kind, details=atomic.describe(status)), ()

    def write(self, changes: Sequence[Change]) -> None:
        note = self._notes / os.urandom(8).hex()
        paths = (os.path.join(self._workspace.root, change.target) for change in changes if change.after)
        with ExitStack() as cleanup:
            # The write matters more than its note, above all when it is an undo on a full disk.
            with suppress(OSError):
                self._notes.mkdir(exist_ok=True)
                cleanup.enter_context(folder_lock(self._notes, shared=True))
                cleanup.callback(_discard, note)
                note.write_bytes(os.fsencode("\0".join(paths)))
            for change in changes:
                self._make(change)

    def sweep(self) -> None:
        """Remove dead writers' temporary files. While anyone is writing, leave that to a later call."""
        with suppress(OSError):
            if os.listdir(self._notes):
                with folder_lock(self._notes, wait=False):
                    for note in self._notes.iterdir():
                        for target in os.fsdecode(note.read_bytes()).split("\0"):
                            self._clear(target)
                        note.unlink()

    def _clear(self, absolute: str) -> None:
        if target := self._whole.relative(absolute):
            with suppress(OSError), self._whole.parent(target) as (folder, name):
                atomic.remove_temporary(folder, name)

    def _make(self, change: Change) -> None:
        try:
            with self._workspace.parent(change.target, create=change.after is not None) as (folder, name):
                if not self._linked(folder, name, change):
                    _put(folder, name, change)
        except OSError as error:
            if not _is_harmless(error, change):
                raise ToolError(f"{change.target} was not changed: {explain(error)}.") from None

    def _linked(self, folder: int, name: str, change: Change) -> bool:
        """Try to move a file by a hard link, which keeps its inode and takes no space. True if it worked."""
        if not isinstance(change.content, ContentOf) or not change.after or change.after.kind != "file":
            return False
        try:
            with self._workspace.parent(change.content.target) as (old_folder, old_name):
                os.link(old_name, name, src_dir_fd=old_folder, dst_dir_fd=folder, follow_symlinks=False)
        except OSError:
            # The name is taken, or the file system has no hard links.
            return False
        return True


@dataclass(frozen=True)
class ContentOf:
    """The content of another target, as the content of a change that moves it."""

    files: Files
    target: str

    def __call__(self) -> Iterator[bytes]:
        with self.files.read(self.target) as (state, content):
            if state is None:
                raise ToolError(f"{self.target} was removed by something else just now.")
            yield from content


def _discard(note: Path) -> None:
    with suppress(OSError):
        note.unlink()


def _is_harmless(error: OSError, change: Change) -> bool:
    if change.after is not None:
        return False
    # An undo removes the folders that its edit made, but not from under what was put in them later.
    return error.errno == errno.ENOENT or (error.errno == errno.ENOTEMPTY and change.based_on is not None)


def _put(folder: int, name: str, change: Change) -> None:
    existing = _make_way(folder, name, change.after)
    if change.after is None:
        return
    details = change.after.details
    if change.after.kind == "file":
        # Build tools compare times, so new content under a name that was in use must look new.
        carried = atomic.without_time(details) if existing else details
        atomic.write_file(folder, name, change.content(), carried)
    elif change.after.kind == "link":
        atomic.write_link(folder, name, b"".join(change.content()))
    elif change.after.kind == "special":
        os.mknod(name, details["mode"], dir_fd=folder)
    else:
        _make_folder(folder, name, details.get("mode"), details.get("owner"))


def _make_way(folder: int, name: str, after: State | None) -> bool:
    """Remove what has this name, unless a rename can replace it. True if the name was in use."""
    try:
        is_folder = stat.S_ISDIR(os.stat(name, dir_fd=folder, follow_symlinks=False).st_mode)
    except FileNotFoundError:
        return False
    kind = after.kind if after else None
    if is_folder and kind != "folder":
        os.rmdir(name, dir_fd=folder)
    elif not is_folder and kind not in ("file", "link"):
        os.unlink(name, dir_fd=folder)
    return True


def _make_folder(folder: int, name: str, mode: int | None, owner: Sequence[int] | None) -> None:
    with suppress(FileExistsError):
        os.mkdir(name, dir_fd=folder)
    if mode is not None and owner is not None:
        made = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
        try:
            with suppress(OSError):
                os.fchmod(made, stat.S_IMODE(mode))
                os.fchown(made, owner[0], owner[1])
        finally:
            os.close(made)
