"""The workspace, and the folders that the server keeps for it."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from handyman import limits
from handyman.cli.doctor.findings import Finding
from handyman.errors import ToolError
from handyman.services import Services
from handyman.text.wording import size

_LITTLE_SPACE = 100 * limits.MIB


def workspace(services: Services) -> Iterator[Finding]:
    settings = services.settings
    base = settings.base_dir
    if not os.access(base, os.R_OK | os.X_OK):
        yield Finding("FAIL", f"{base} cannot be read. Change its permissions, or set MCP_BASE_DIR.")
        return
    try:
        kind = f"in the git repository {services.git_locator.current().top}"
    except ToolError as error:
        kind = "no git repository"
        if os.path.lexists(base / ".git"):
            yield Finding("warn", str(error))
    yield Finding("ok", f"{base} ({kind})")
    if not settings.read_only:
        yield from _writable(base, "MCP_BASE_DIR")
        yield from _writable(settings.cache_dir, "MCP_CACHE_DIR")
    yield from _writable(settings.state_dir, "MCP_STATE_DIR")


def _writable(folder: Path, variable: str) -> Iterator[Finding]:
    """Check the folder or, if it is yet to be made, the nearest one above it."""
    there = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not os.path.isdir(there):
        yield Finding("FAIL", f"{there} is not a folder. Move it aside, or set {variable}.")
    elif not os.access(there, os.W_OK | os.X_OK):
        yield Finding("FAIL", f"{there} cannot be written to. Change its permissions, or set {variable}.")
    elif (free := shutil.disk_usage(there).free) < _LITTLE_SPACE:
        text = f"The disk of {there} has {size(free)} left. Free some space, or set {variable}."
        yield Finding("warn" if free else "FAIL", text)
