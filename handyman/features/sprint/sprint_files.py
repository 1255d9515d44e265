"""Reads a sprint's files as text, within a limit on their size."""

from handyman import limits
from handyman.errors import ToolError
from handyman.text.encoding import decode, is_binary
from handyman.text.wording import size
from handyman.workspace.paths import Workspace

FILE_BYTES = 16 * limits.MIB


def read_text(workspace: Workspace, name: str) -> str | None:
    """Return a file's text, or None if there is no such file."""
    path = workspace.resolve(name)
    if workspace.status(path) is None:
        return None
    with workspace.open(path) as file:
        data = file.read(FILE_BYTES + 1)
    if len(data) > FILE_BYTES:
        raise ToolError(f"{name} is over the limit of {size(FILE_BYTES)}. The file tools can still read it.")
    if is_binary(data):
        raise ToolError(f"{name} is a binary file, not text.")
    return decode(data)[0]
