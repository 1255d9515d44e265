"""Clears away the temporary files of a server that was killed while it wrote.

A writer first leaves a note of its targets in the state folder, and holds a shared lock on the folder of
notes until it has taken that note away. The kernel drops a dead process's lock. So whoever gets the lock
exclusively knows that nobody is writing, and that each note is a dead writer's.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from handyman.services import Services
from handyman.settings.folder_lock import folder_lock
from handyman.workspace import atomic
from handyman.workspace.paths import Workspace


class Leftovers:
    def __init__(self, services: Services) -> None:
        settings = services.settings
        self._notes = settings.state_dir / "writing"
        self._workspace = services.use(Workspace)
        # Servers that share the notes may have narrowed the workspace, each in its own way.
        self._whole = Workspace(services, settings.outer_dir)

    @contextmanager
    def noting(self, targets: Iterable[str]) -> Iterator[None]:
        """Keep a note of these canonical paths while the block writes to them."""
        note = self._notes / os.urandom(8).hex()
        paths = "\0".join(os.path.join(self._workspace.root, target) for target in targets)
        with ExitStack() as cleanup:
            # The write matters more than its note, above all when it is an undo on a full disk.
            with suppress(OSError):
                self._notes.mkdir(exist_ok=True)
                cleanup.enter_context(folder_lock(self._notes, shared=True))
                cleanup.callback(_discard, note)
                note.write_bytes(os.fsencode(paths))
            yield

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


def _discard(note: Path) -> None:
    with suppress(OSError):
        note.unlink()
