"""Reads a sprint's files as text, within a limit on their size."""

from handyman import limits
from handyman.workspace.paths import Workspace

FILE_BYTES = 16 * limits.MIB


def read_text(workspace: Workspace, name: str) -> str | None:
    """Return a file's text, or None if there is no such file."""
    path = workspace.resolve(name)
    if workspace.status(path) is None:
        return None
    return workspace.read_text(path, FILE_BYTES, "The file tools can still read it.")
