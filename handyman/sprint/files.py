"""Reading the sprint's files, and showing them a page at a time."""

from handyman import limits
from handyman.errors import ToolError
from handyman.text.clip import fitting
from handyman.text.encoding import Encoding, decode, is_binary
from handyman.text.wording import size
from handyman.workspace.editor import Document, Plan
from handyman.workspace.paths import Workspace

FILE_BYTES = 16 * limits.MIB
FOOTER_CHARS = 120


def read_text(workspace: Workspace, name: str) -> str | None:
    """None when there is no such file."""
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


def document_or_new(plan: Plan, path: str) -> Document:
    return plan.read(path) if plan.exists(path) else Document(path, "", Encoding())


def page(text: str, start: int, max_chars: int) -> str:
    """From the character at `start`: all the rest, or whole lines and the way to go on."""
    if start and start >= len(text):
        raise ToolError(f"start {start} is past the end: there are {len(text)} characters.")
    if len(text) - start <= max_chars:
        return text[start:]
    window = text[start : start + max_chars - FOOTER_CHARS]
    lines = fitting(window.split("\n"), len(window))
    shown = "".join(f"{line}\n" for line in lines) or window
    end = start + len(shown)
    return f"{shown}\n[Partial: {len(text) - end} more characters. Continue with start={end}.]"
