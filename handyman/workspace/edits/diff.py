"""A short diff, with which a model can check its edit."""

from itertools import groupby

from handyman.text.clip import fitting
from handyman.text.lines import to_lf, uses_cr
from handyman.text.wording import shorten

_DIFF_CHARS = 1200
_COMPARED_LINES = 5000
_LINE_CHARS = 200


def short_diff(before: str, after: str) -> str:
    from rapidfuzz.distance import Indel

    if uses_cr(before) or uses_cr(after):
        before, after = to_lf(before), to_lf(after)
    start = before.rfind("\n", 0, common_prefix(before, after)) + 1
    first = before.count("\n", 0, start) + 1
    old, new = (_lines_from(text, start) for text in (before, after))
    # Past the compared lines the two sides are cut at different places, which is no change.
    partial = max(len(old), len(new)) > _COMPARED_LINES
    steps = list(Indel.opcodes(old[:_COMPARED_LINES], new[:_COMPARED_LINES]))
    while partial and any(step.tag == "equal" for step in steps) and steps[-1].tag != "equal":
        steps.pop()

    rows: list[str] = []
    for changed, group in groupby(steps, lambda step: step.tag != "equal"):
        if changed:
            hunk = list(group)
            removed = old[hunk[0].src_start : hunk[-1].src_end]
            added = new[hunk[0].dest_start : hunk[-1].dest_end]
            # In a very long line, show the part that differs.
            skip = max(0, common_prefix(removed[0], added[0]) - _LINE_CHARS // 2) if removed and added else 0
            rows.append(f"@@ line {first + hunk[0].dest_start}")
            rows += _marked("-", removed, skip) + _marked("+", added, skip)
    shown = fitting(rows, _DIFF_CHARS)
    return "\n".join(shown + ["[The diff goes on.]"] * (len(shown) < len(rows)))


def _lines_from(text: str, start: int) -> list[str]:
    """The compared lines and one more, without a copy of all the rest."""
    end = start
    for _ in range(_COMPARED_LINES + 1):
        end = text.find("\n", end) + 1 or len(text)
        if end == len(text):
            break
    return text[start:end].replace("\r\n", "\n").split("\n", _COMPARED_LINES)


def common_prefix(a: str, b: str) -> int:
    """Its length. By halving, since comparing slices is far quicker than a loop over characters."""
    low, high = 0, min(len(a), len(b))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if a[low:middle] == b[low:middle] else (low, middle - 1)
    return low


def _marked(sign: str, lines: list[str], skip: int) -> list[str]:
    if skip and len(lines[0]) > _LINE_CHARS:
        lines = ["…" + lines[0][skip : skip + _LINE_CHARS], *lines[1:]]
    return [sign + shorten(line, _LINE_CHARS) for line in lines]
