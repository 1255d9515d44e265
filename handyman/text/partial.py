"""A part of a long text as an answer, with the argument that continues it."""

from handyman.errors import ToolError
from handyman.text.paging import part_end

FOOTER_CHARS = 120


def page(text: str, start: int, max_chars: int, parameter: str = "start") -> str:
    """From the character at `start`: all the rest, or a part and the way to go on."""
    if start and start >= len(text):
        raise ToolError(f"{parameter} {start} is past the end: there are {len(text)} characters.")
    if len(text) - start <= max_chars:
        return text[start:]
    end = part_end(text, start, max(max_chars - FOOTER_CHARS, 1))
    footer = f"[Partial: {len(text) - end} more characters. Continue with {parameter}={end}.]"
    return f"{text[start:end]}\n{footer}"
