"""The private state folder: what the server trusts, kept where the model cannot reach."""

import os
from pathlib import Path

from handyman.settings.schema import Settings


def state_path(settings: Settings, name: str) -> Path:
    """A path in this workspace's state folder, which is made on first use."""
    settings.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    return settings.state_dir / name


def write_private(path: Path, data: bytes, *, replace: bool = True) -> None:
    """Write atomically, for the owner alone. Without `replace`, a file that is there already wins."""
    temporary = path.with_name(f".{path.name}.{os.urandom(6).hex()}")
    try:
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        (os.replace if replace else os.link)(temporary, path)
    except FileExistsError:
        pass
    finally:
        temporary.unlink(missing_ok=True)
