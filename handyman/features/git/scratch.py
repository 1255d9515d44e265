"""The git calls' private folders. A call locks its own, so one without a lock is a dead server's."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from handyman.settings.folder_lock import folder_lock


@contextmanager
def scratch_folders(parent: Path) -> Iterator[tuple[Path, list[Path]]]:
    """Yield a new temporary folder, and the folders of dead servers, which the caller must remove."""
    parent.mkdir(exist_ok=True)
    with ExitStack() as held:
        # The parent's lock is there so that no other call finds the new folder before it is locked.
        with ExitStack() as making:
            _lock(making, parent, wait=True)
            abandoned = [other for other in parent.iterdir() if _lock(held, other, wait=False)]
            folder = Path(tempfile.mkdtemp(dir=parent))
            _lock(held, folder, wait=True)
        held.callback(shutil.rmtree, folder, ignore_errors=True)
        yield folder, abandoned


def _lock(holder: ExitStack, folder: Path, *, wait: bool) -> bool:
    """Try to lock a folder. Some network file systems cannot, and there no folder counts as abandoned."""
    try:
        holder.enter_context(folder_lock(folder, wait=wait))
    except OSError:
        return False
    return True
