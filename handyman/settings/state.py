"""The private state folder: what the server trusts, kept where the model cannot reach."""

import glob
import os
from contextlib import ExitStack, suppress
from pathlib import Path

from handyman.settings.folder_lock import folder_lock
from handyman.settings.schema import Settings


def state_path(settings: Settings, name: str) -> Path:
    """Return a path in this workspace's state folder, which is made on first use."""
    settings.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    return settings.state_dir / name


def write_private(path: Path, data: bytes, *, replace: bool = True) -> None:
    """Write atomically, for the owner alone. Without `replace`, a file that is there already wins."""
    temporary = path.with_name(_temporary_name(path))
    with ExitStack() as cleanup:
        try:
            # Waiting could deadlock: the folder may be the user's, and locked by the script that runs us.
            cleanup.enter_context(folder_lock(path.parent, wait=False))
            # Under the lock each write uses the same name, and so clears up after a killed one.
            temporary.unlink(missing_ok=True)
        except OSError:
            temporary = path.with_name(f"{temporary.name}-{os.urandom(6).hex()}")
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            cleanup.callback(temporary.unlink, missing_ok=True)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileExistsError):
            (os.replace if replace else os.link)(temporary, path)


def remove_private(path: Path) -> None:
    """Remove the file and any temporary file of a killed write, which may hold a secret too."""
    for leftover in path.parent.glob(f"{glob.escape(_temporary_name(path))}*"):
        leftover.unlink(missing_ok=True)
    path.unlink(missing_ok=True)


def _temporary_name(path: Path) -> str:
    return f".{path.name}.handyman-tmp"
