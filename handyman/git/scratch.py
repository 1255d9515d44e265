"""The git calls' private folders. A call locks its own, so one without a lock is a dead server's."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from handyman.folder_lock import folder_lock


@contextmanager
def scratch_folders(parent: Path) -> Iterator[tuple[Path, list[Path]]]:
    """A new folder, which goes when the block ends; and dead servers' folders, for the caller to remove."""
    parent.mkdir(exist_ok=True)
    with ExitStack() as held:
        abandoned = []
        # So that no other call finds the new folder before it is locked.
        with folder_lock(parent):
            for other in parent.iterdir():
                with suppress(OSError):
                    held.enter_context(folder_lock(other, wait=False))
                    abandoned.append(other)
            folder = Path(tempfile.mkdtemp(dir=parent))
            held.enter_context(folder_lock(folder))
        held.callback(shutil.rmtree, folder, ignore_errors=True)
        yield folder, abandoned
