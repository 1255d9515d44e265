"""What a hunk would be without each of the slips that models make in writing one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from handyman.patch.parse import Hunk, Line
from handyman.text.lines import indentation
from handyman.text.pasted import are_keys, is_numbered, split_number
from handyman.text.reindent import opens_block

_CHANGED = ("+", "-")


def readings(hunk: Hunk) -> Iterator[Hunk]:
    """The likeliest first."""
    for lines in (list(hunk.lines), *_unnumbered(hunk)):
        # Context that is copied from the file, with no space before it. One bare line gives that away.
        unmarked = [replace(x, sign="", text=" " + x.text) if x.sign == " " else x for x in lines]
        first = [unmarked, lines] if any(x.text and not x.sign for x in lines) else [lines, unmarked]
        for reading in (*first, _unpadded(lines), _blanks_added(lines, 2), _blanks_added(lines, 1)):
            yield replace(hunk, lines=tuple(reading))


def without_padding(hunk: Hunk, unit: str) -> Hunk:
    """For `+ line` in a hunk that only adds, where no old line can show that the space is a slip.

    It is one if the first new line is one column off the line above, in a file indented by `unit`.
    """
    first = next((i for i, x in enumerate(hunk.lines) if x.sign == "+" and x.text.strip()), None)
    if first is None or not unit or any(x.sign == "-" for x in hunk.lines):
        return hunk
    above = next((x.text for x in reversed(hunk.lines[:first]) if x.text.strip()), "")
    text = hunk.lines[first].text
    # A comment's stars and aligned arguments really are off by one.
    aligned = text.lstrip().startswith("*") or above.rstrip().endswith(("(", ",", "\\"))
    if aligned or indentation(text) != " " + indentation(above) + unit * opens_block(above):
        return hunk
    return replace(hunk, lines=tuple(_unpadded(hunk.lines)))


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
