"""Finding the programs that run outside the sandbox."""

import os
import shutil
from pathlib import Path

from handyman.settings.schema import Settings


def trusted_program(name: str, settings: Settings) -> str | None:
    """The program's path, unless the model could have put it there.

    PATH often holds a folder of the workspace, such as an activated `.venv/bin`.
    """
    for folder in settings.environ.get("PATH", os.defpath).split(os.pathsep):
        found = shutil.which(name, path=folder) if os.path.isabs(folder) else None
        if found and not any(
            place.is_relative_to(settings.base_dir)
            for place in (Path(folder), Path(folder).resolve(), Path(found).resolve())
        ):
            return found
    return None
