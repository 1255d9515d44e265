"""What a hunk would be without each of the slips that models make in writing one."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from handyman.text.lines import indentation
from handyman.workspace.edits.pasted import are_keys, is_numbered, split_number
from handyman.workspace.edits.patch.parse import Hunk, Line
from handyman.workspace.edits.reindent import opens_block

_CHANGED = ("+", "-")
# Like aligned arguments, a comment's stars and the access labels of C++ really are a column off.
_OFF_BY_ONE = re.compile(r"\s*(?:\*|(?:public|protected|private):)")


def readings(hunk: Hunk) -> Iterator[Hunk]:
    """The likeliest first."""
    for lines in (list(hunk.lines), *_unnumbered(hunk)):
        # Context that is copied from the file, with no space before it. One bare line gives that away.
        unmarked = [replace(x, sign="", text=" " + x.text) if x.sign == " " else x for x in lines]
        first = [unmarked, lines] if any(x.text and not x.sign for x in lines) else [lines, unmarked]
        for reading in (*first, _unpadded(lines), _blanks_added(lines, 2), _blanks_added(lines, 1)):
            yield replace(hunk, lines=tuple(reading))


def realigned(hunk: Hunk, unit: str) -> Hunk:
    """For a hunk that only adds, where no old line can show that the new ones are a column off.

    They are if the first of them just misses a level of indentation, in a file indented by `unit`.
    """
    first = next((i for i, x in enumerate(hunk.lines) if x.sign == "+" and x.text.strip()), None)
    if first is None or not unit or any(x.sign == "-" for x in hunk.lines):
        return hunk
    above = next((x.text for x in reversed(hunk.lines[:first]) if x.text.strip()), "")
    text = hunk.lines[first].text
    deepest = indentation(above) + unit * opens_block(above)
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
    # Or a space was put after each +.
    if margin.startswith(" ") and is_level(margin[1:]):
        return replace(hunk, lines=tuple(_unpadded(hunk.lines)))
    return hunk


def _unnumbered(hunk: Hunk) -> Iterator[list[Line]]:
    like = next((x.text for x in hunk.side("-") if is_numbered(x.text)), "")
    if like and not are_keys(*("\n".join(x.text for x in hunk.side(sign)) for sign in "-+")):
        for gap in ("", " "):
            parts = ((x, *split_number(x.text, like, gap)) for x in hunk.lines)
            yield [replace(x, text=text, number=number) for x, number, text in parts]


def _unpadded(lines: Sequence[Line]) -> Sequence[Line]:
    """Without a space after each + and -, if all have one."""
    if any(x.sign in _CHANGED and x.text[:1] not in ("", " ") for x in lines):
        return lines
    return [replace(x, text=x.text[1:]) if x.sign in _CHANGED else x for x in lines]


def _blanks_added(lines: Sequence[Line], sides: int) -> list[Line]:
    """Empty rows with new lines on this many of their sides are new lines too."""
    groups = [list(group) for _, group in groupby(lines, _is_bare)]
    result = []
    for index, group in enumerate(groups):
        neighbours = [
            *(g[-1] for g in groups[max(0, index - 1) : index]),
            *(g[0] for g in groups[index + 1 : index + 2]),
        ]
        is_new = _is_bare(group[0]) and sum(line.sign == "+" for line in neighbours) >= sides
        result += [replace(line, sign="+") for line in group] if is_new else group
    return result


def _is_bare(line: Line) -> bool:
    return not line.sign and not line.text
