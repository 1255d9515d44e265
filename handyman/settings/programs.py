"""Keeps what the model can write out of the code that runs outside the sandbox."""

import os
import shutil
import sys
from pathlib import Path

from handyman.settings.schema import Settings


def trusted_program(name: str, settings: Settings) -> str | None:
    """Return the program's path, unless the model could have put it there.

    PATH often holds a folder of the workspace, such as an activated `.venv/bin`.
    """
    for folder in settings.environ.get("PATH", os.defpath).split(os.pathsep):
        found = shutil.which(name, path=folder) if os.path.isabs(folder) else None
        if found and not any(
            place.is_relative_to(settings.outer_dir)
            for place in (Path(folder), Path(folder).resolve(), Path(found).resolve())
        ):
            return found
    return None


def forget_workspace_imports(settings: Settings) -> None:
    """Remove the workspace from `sys.path`.

    Some libraries load on first use, so with `PYTHONPATH=.` the model could supply one of them.
    """
    # Without hot reload the server's own code is in the workspace, of which the operator was warned.
    if settings.hot_reload:
        sys.path[:] = [
            entry for entry in sys.path if not Path(entry).resolve().is_relative_to(settings.outer_dir)
        ]
