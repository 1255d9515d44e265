"""Cuts a text into parts that, joined, are the text again."""

from collections.abc import Iterator

_BREAKS = ("\n\n", "\n", ". ", "。", " ", ",")


def part_end(text: str, start: int, size: int) -> int:
    """Of a part of at most `size` characters: after the largest break in its second half."""
    limit = start + size
    if limit >= len(text):
        return len(text)
    for mark in _BREAKS:
        if (at := text.rfind(mark, start + size // 2, limit)) >= 0:
            return at + len(mark)
    return limit


def pieces(text: str, size: int) -> Iterator[tuple[int, int]]:
    """The start and end of each part."""
    start = 0
    while start < len(text):
        end = part_end(text, start, size)
        yield start, end
        start = end
