"""Reads a hunk as it would be without the slips that models make in writing one.

The hunk's old lines decide among its readings, since only the right one matches the file. A hunk that only
adds has no such lines, so there the file's levels of indentation decide. As a last resort, gaps in the
context are mended: `...` for lines left out, or other blank lines than the file's.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from handyman.text.lines import indentation
from handyman.workspace.edits.blocks import opens_block, width
from handyman.workspace.edits.line_runs import Runs
from handyman.workspace.edits.pasted import are_keys, is_ellipsis, is_numbered, split_number
from handyman.workspace.edits.patch.parse import Hunk, Line

_EDGE = Line("", "")
# Like aligned arguments, a comment's stars and the access labels of C++ really are a column off.
_OFF_BY_ONE = re.compile(r"\s*(?:\*|(?:public|protected|private):)")


def readings(hunk: Hunk) -> Iterator[Hunk]:
    """Yield each way to read a hunk, the likeliest first."""
    for lines in (list(hunk.lines), *_unnumbered(hunk)):
        # Context may be copied from the file with no space before it. One unmarked line gives that away.
        unmarked = [replace(x, sign="", text=" " + x.text) if x.sign == " " else x for x in lines]
        first = [unmarked, lines] if any(x.text and not x.sign for x in lines) else [lines, unmarked]
        for reading in (*first, _unpadded(lines), _blanks_added(lines, 2), _blanks_added(lines, 1)):
            yield replace(hunk, lines=tuple(reading))


def realigned(hunk: Hunk, unit: str) -> Hunk:
    """Move the lines of a hunk that only adds by one column, if the first of them just misses a level.

    `unit` is one step of the file's indentation.
    """
    first = next((i for i, x in enumerate(hunk.lines) if x.sign == "+" and x.text.strip()), None)
    if first is None or not unit or any(x.sign == "-" for x in hunk.lines):
        return hunk
    above = next((x.text for x in reversed(hunk.lines[:first]) if x.text.strip()), "")
    text = hunk.lines[first].text
    deepest = indentation(above) + (unit if opens_block(above) else "")
    margin = indentation(text)

    def is_level(blanks: str) -> bool:
        return deepest.startswith(blanks) and not deepest[len(blanks) :].replace(unit, "")

    if is_level(margin) or _OFF_BY_ONE.match(text) or above.rstrip().endswith(("(", ",", "\\")):
        return hunk
    # Where the context has no column for marks, a + may stand in the place of the line's first space.
    if margin and is_level(" " + margin) and any(x.text and not x.sign for x in hunk.lines):
        widened = (
            replace(x, text=" " + x.text) if x.sign == "+" and x.text[:1] == " " else x for x in hunk.lines
        )
        return replace(hunk, lines=tuple(widened))
    # Otherwise, a space may have been put after each +.
    if margin.startswith(" ") and is_level(margin[1:]):
        return replace(hunk, lines=tuple(_unpadded(hunk.lines)))
    return hunk


def _unnumbered(hunk: Hunk) -> Iterator[list[Line]]:
    """Yield the hunk's lines without pasted line numbers, if it has any."""
    like = next(filter(is_numbered, hunk.texts("-")), "")
    if like and not are_keys(*("\n".join(hunk.texts(sign)) for sign in "-+")):
        for gap in ("", " "):
            parts = ((x, *split_number(x.text, like, gap)) for x in hunk.lines)
            yield [replace(x, text=text, number=number) for x, number, text in parts]


def _unpadded(lines: Sequence[Line]) -> Sequence[Line]:
    """Remove the space after each + and -, if all have one."""
    if any(x.changed and x.text[:1] not in ("", " ") for x in lines):
        return lines
    return [replace(x, text=x.text[1:]) if x.changed else x for x in lines]


def _blanks_added(lines: Sequence[Line], sides: int) -> list[Line]:
    """Mark each run of empty rows as new, if it has new lines on at least this many of its sides."""
    result = list(lines)
    filled = [at for at, line in enumerate(lines) if line.sign or line.text]
    for above, below in pairwise([-1, *filled, len(lines)]):
        if sum(lines[at].sign == "+" for at in (above, below) if 0 <= at < len(lines)) >= sides:
            result[above + 1 : below] = [replace(line, sign="+") for line in lines[above + 1 : below]]
    return result


def parts(hunk: Hunk) -> list[Hunk]:
    """Split a hunk at its `...` lines. Without any, return nothing."""
    lines = hunk.lines
    cuts = [at for at, (above, line) in enumerate(pairwise((_EDGE, *lines))) if _is_cut(above, line)]
    between = (lines[start + 1 : end] for start, end in pairwise([-1, *cuts, len(lines)]))
    return [Hunk(part) for part in between if part] if cuts else []


def _is_cut(above: Line, line: Line) -> bool:
    if line.changed or not is_ellipsis(line.text):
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
    changed = [line for line in gap if line.changed]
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
