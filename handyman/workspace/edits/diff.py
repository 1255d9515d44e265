"""Compares lines, and writes the short diff with which a model can check its edit."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rapidfuzz.distance import Indel, Prefix

from handyman.text.clip import fitting
from handyman.text.lines import to_lf, uses_cr
from handyman.text.wording import shorten

_DIFF_CHARS = 1200
_COMPARED_LINES = 5000
_LINE_CHARS = 200


class Section(NamedTuple):
    """The lines `old` of one version, and the lines `new` that stand in their place in the other."""

    changed: bool
    old: slice
    new: slice


def sections(old: Sequence[str], new: Sequence[str]) -> Iterator[Section]:
    """Divide two versions into sections that are, by turns, unchanged and changed.

    Time and memory grow with the product of the two lengths, not counting a common start and end.
    """
    for changed, group in groupby(Indel.opcodes(old, new), lambda step: step.tag != "equal"):
        steps = list(group)
        first, last = steps[0], steps[-1]
        yield Section(changed, slice(first.src_start, last.src_end), slice(first.dest_start, last.dest_end))


def short_diff(before: str, after: str) -> str:
    """Return the changed lines without context, cut to a length that suits a model."""
    if uses_cr(before) or uses_cr(after):
        before, after = to_lf(before), to_lf(after)
    start = before.rfind("\n", 0, Prefix.similarity(before, after)) + 1
    first = before.count("\n", 0, start) + 1
    old, new = (_lines_from(text, start) for text in (before, after))
    compared = list(sections(old[:_COMPARED_LINES], new[:_COMPARED_LINES]))
    # The limit cuts the two sides at different places, which looks like a last change but is none.
    if max(len(old), len(new)) > _COMPARED_LINES and len(compared) > 1 and compared[-1].changed:
        compared.pop()

    rows: list[str] = []
    for section in compared:
        if section.changed:
            removed, added = old[section.old], new[section.new]
            # In a very long line, show the part that differs.
            shared = Prefix.similarity(removed[0], added[0]) if removed and added else 0
            skip = max(0, shared - _LINE_CHARS // 2)
            rows.append(f"@@ line {first + section.new.start}")
            rows += _marked("-", removed, skip) + _marked("+", added, skip)
    shown = fitting(rows, _DIFF_CHARS)
    return "\n".join(shown if len(shown) == len(rows) else [*shown, "[The diff goes on.]"])


def _lines_from(text: str, start: int) -> list[str]:
    """Return the lines to compare and one more, without copying the rest of a large text."""
    end = start
    for _ in range(_COMPARED_LINES + 1):
        end = text.find("\n", end) + 1 or len(text)
        if end == len(text):
            break
    return text[start:end].replace("\r\n", "\n").split("\n", _COMPARED_LINES)


def _marked(sign: str, lines: list[str], skip: int) -> list[str]:
    if skip and len(lines[0]) > _LINE_CHARS:
        lines = ["…" + lines[0][skip : skip + _LINE_CHARS], *lines[1:]]
    return [sign + shorten(line, _LINE_CHARS) for line in lines]
