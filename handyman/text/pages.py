"""Showing a long text a page at a time."""

from handyman.errors import ToolError

FOOTER_CHARS = 120


def page(text: str, start: int, max_chars: int, parameter: str = "start") -> str:
    """From the character at `start`: all the rest, or whole lines and the way to go on."""
    if start and start >= len(text):
        raise ToolError(f"{parameter} {start} is past the end: there are {len(text)} characters.")
    if len(text) - start <= max_chars:
        return text[start:]
    window = text[start : start + max(max_chars - FOOTER_CHARS, 1)]
    # Before a very long line, whole lines alone would leave the page nearly empty.
    lines = window[: window.rfind("\n") + 1]
    shown = lines if len(lines) >= len(window) / 2 else window
    end = start + len(shown)
    return f"{shown}\n[Partial: {len(text) - end} more characters. Continue with {parameter}={end}.]"
