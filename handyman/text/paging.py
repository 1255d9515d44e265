"""Cuts long answers into pages. Every page ends with the same footer, which names the call that continues."""

from collections.abc import Iterable, Iterator

from handyman.errors import ToolError
from handyman.text.clip import fitting

FOOTER_CHARS = 150
"""The room that a page leaves for its footer."""

_CONTINUE = " Continue with "
_BREAKS = ("\n\n", "\n", ". ", "。", " ", ",")


def footer(unit: str, first: int, last: int, total: int | None, resume: str = "") -> str:
    """Return a line such as `[Lines 1-9 of 50. Continue with line_start=10.]`. `total` may be unknown."""
    whole = "" if total is None else f" of {total}"
    advice = f"{_CONTINUE}{resume}." if resume else ""
    return f"[{unit} {first}-{last}{whole}.{advice}]"


def has_more(answer: str) -> bool:
    return _CONTINUE in answer


def page(text: str, start: int, max_chars: int, parameter: str = "start") -> str:
    """Return the text from the character at `start`: all the rest if it fits, or a part with a footer."""
    if start and start >= len(text):
        raise ToolError(f"{parameter} {start} is past the end: there are {len(text)} characters.")
    if len(text) - start <= max_chars:
        return text[start:]
    end = part_end(text, start, max(max_chars - FOOTER_CHARS, 1))
    return f"{text[start:end]}\n{footer('Characters', start, end, len(text), f'{parameter}={end}')}"


def page_rows(rows: Iterable[str], max_chars: int) -> list[str]:
    """Return the first rows that fit beside a footer. The first is always kept, so that paging advances."""
    rest = iter(rows)
    first = next(rest, None)
    return [] if first is None else [first, *fitting(rest, max_chars - FOOTER_CHARS - len(first) - 1)]


def listing(unit: str, rows: Iterable[str], offset: int, total: int, max_chars: int, advice: str = "") -> str:
    """Return a page of a list, of which `rows` are the items from `offset` on."""
    shown = page_rows(rows, max_chars)
    if (end := offset + len(shown)) < total:
        shown.append(footer(unit, offset + 1, end, total, f"offset={end}{advice}"))
    return "\n".join(shown)


def part_end(text: str, start: int, size: int) -> int:
    """Return where a part of at most `size` characters ends: after the strongest break in its second half."""
    limit = start + size
    if limit >= len(text):
        return len(text)
    for mark in _BREAKS:
        if (at := text.rfind(mark, start + size // 2, limit)) >= 0:
            return at + len(mark)
    return limit


def pieces(text: str, size: int) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each part. Joined, the parts are the text again."""
    start = 0
    while start < len(text):
        end = part_end(text, start, size)
        yield start, end
        start = end
