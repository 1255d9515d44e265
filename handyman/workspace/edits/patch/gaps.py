"""Mends hunks whose context has gaps: `...` for lines left out, or other blank lines than the file's.

Both are last resorts, for a hunk that fits nowhere as it stands.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from handyman.workspace.edits.blocks import width
from handyman.workspace.edits.line_runs import Runs
from handyman.workspace.edits.pasted import is_ellipsis
from handyman.workspace.edits.patch.parse import Hunk, Line

_EDGE = Line("", "")


def parts(hunk: Hunk) -> list[Hunk]:
    """Split a hunk at its `...` lines. Without any, return nothing."""
    lines = hunk.lines
    cuts = [at for at, (above, line) in enumerate(pairwise((_EDGE, *lines))) if _is_cut(above, line)]
    between = (lines[start + 1 : end] for start, end in pairwise([-1, *cuts, len(lines)]))
    return [Hunk(part) for part in between if part] if cuts else []


def _is_cut(above: Line, line: Line) -> bool:
    if not _is_context(line) or not is_ellipsis(line.text):
        return False
    # After an old line, the dots may stand for more that go. Under a new one, they may be its body.
    return above.sign != "-" and not (above.sign == "+" and width(line.text) > width(above.text))


def respaced(hunk: Hunk, lines: Sequence[str]) -> Hunk | None:
    """Give a hunk the file's blank lines, if its other old lines are in just one place."""
    marks = [at for at, line in enumerate(hunk.lines) if line.sign != "+" and line.text.strip()]
    filled = [index for index, line in enumerate(lines) if line.strip()]
    found = Runs([lines[index] for index in filled]).find([hunk.lines[at].text for at in marks], str.strip)
    if len(found) != 1:
        return None
    indexes = filled[found[0] : found[0] + len(marks)]
    blanks = [[], *(lines[start + 1 : end] for start, end in pairwise(indexes)), []]
    padded = (_EDGE, *hunk.lines, _EDGE)
    bounds = [0, *(at + 1 for at in marks), len(padded) - 1]
    result: list[Line] = []
    for (start, end), there in zip(pairwise(bounds), blanks, strict=True):
        result += [*_spaced(padded[start], padded[start + 1 : end], padded[end], there), padded[end]]
    return replace(hunk, lines=tuple(result[:-1]))


def _spaced(above: Line, gap: Sequence[Line], below: Line, blanks: Sequence[str]) -> Sequence[Line]:
    """Put `blanks` into the gap between two old lines. Leave the gap as it is if their place is a guess."""
    changed = [line for line in gap if not _is_context(line)]
    if not changed:
        is_clear = not above.sign == below.sign == "-"
    else:
        # New lines that replace the one above stay in its place.
        is_clear = (
            above.sign == "-"
            and bool(changed[-1].text.strip())
            and all(line.sign == "+" for line in gap[: len(changed)])
        )
    return [*changed, *(Line(" ", blank) for blank in blanks)] if is_clear else gap


def _is_context(line: Line) -> bool:
    return line.sign in (" ", "")
