"""Moves new text to the indentation of the lines that it replaces."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from handyman.errors import ToolError
from handyman.text.lines import indentation
from handyman.workspace.edits.diff import sections
from handyman.workspace.edits.multiline_strings import long_strings

_TAB = 4
_NEARBY_LINES = 200
_UNLIKE = (
    "The lines were found, but their indentation is so unlike the file's that the new lines' cannot be told. "
    "Nothing was changed. Send them again, indented as in the file."
)


def reindent(quoted: Sequence[str], actual: Sequence[str], new: Sequence[str], unit: str = "") -> list[str]:
    """`quoted` is how the model wrote the file's lines `actual`; `new` is in the style of `quoted`.

    `unit` is one step of the file's indentation, if that is known. There is a line for each of `new`.
    """
    if not any(line.strip() for line in quoted):
        return list(new)
    # They matched but for blanks, and a no-break space is a blank whose depth is not measured.
    if any(q.lstrip(" \t").rstrip() != a.lstrip(" \t").rstrip() for q, a in zip(quoted, actual, strict=True)):
        raise ToolError(_UNLIKE)
    quoted, new = _with_first_margin(quoted, actual, new, unit)
    style = _Style(quoted, actual, new, unit)
    result: list[str] = []
    fresh: set[int] = set()
    for section in sections([line.rstrip() for line in quoted], [line.rstrip() for line in new]):
        if section.changed:
            result += style.moved(new[section.new], section.old.start, section.old.stop)
            fresh.update(range(section.new.start, section.new.stop))
        else:
            result += actual[section.old]
    _check_strings(new, result, fresh)
    return result


def _check_strings(given: Sequence[str], moved: Sequence[str], fresh: set[int]) -> None:
    """Inside a string that a `fresh` line opens, nothing shows whether the model's margin was meant."""
    for string in long_strings("\n".join(given)):
        inside = range(string.first + 1, string.last + 1)
        if (
            string.first in fresh
            and not string.movable
            and any(i in fresh and given[i] != moved[i] for i in inside)
        ):
            raise ToolError(
                "The lines were found with another indentation, and fitting the new ones would change a "
                "multi-line string or heredoc. Nothing was changed. Send them again, indented as in the file."
            )


def indent_unit(lines: Sequence[str], near: int = 0) -> str:
    """The usual step by which the lines near this index go in after opening a block; or nothing."""
    filled = [line for line in lines[max(0, near - _NEARBY_LINES) : near + _NEARBY_LINES] if line.strip()]
    steps = Counter(
        indentation(inner)[len(indentation(outer)) :]
        for outer, inner in pairwise(filled)
        if opens_block(outer)
    )
    return next((step for step, _ in steps.most_common() if step in ("\t", "  ", "    ")), "")


def opens_block(line: str) -> bool:
    code = re.split(r"(?:^|\s)(?:# |//)|^\s*\* ", line[-400:], maxsplit=1)[0]
    return code.rstrip().endswith((":", "{", "(", "[", "->", "=>", "=", " do", " then"))


def width(line: str) -> int:
    """Of its indentation."""
    return len(indentation(line).expandtabs(_TAB))


def _with_first_margin(
    quoted: Sequence[str], actual: Sequence[str], new: Sequence[str], unit: str
) -> tuple[Sequence[str], Sequence[str]]:
    """Gives back the first line's indentation where only that was lost, as it is by trimming a string."""
    rest = [
        indentation(q) == indentation(a) for q, a in zip(quoted[1:], actual[1:], strict=True) if q.strip()
    ]
    lost = width(actual[0]) and not width(quoted[0]) and rest and all(rest) and new and not width(new[0])
    # The rest may agree by chance, with the model's wider step making up for a missing margin.
    known = {"", *(line.rstrip() for line in quoted)}
    flush_left = any(not width(line) and line.rstrip() not in known for line in new[1:])
    if (
        not lost
        or (flush_left and all(map(width, filter(None, actual))))
        or indent_unit(new[1:]) not in ("", unit)
    ):
        return quoted, new
    margin = indentation(actual[0])
    return [margin + quoted[0], *quoted[1:]], [margin + new[0], *new[1:]]


class _Style:
    """How the model's indentation translates into the file's."""

    def __init__(self, quoted: Sequence[str], actual: Sequence[str], new: Sequence[str], unit: str) -> None:
        self._quoted, self._actual = quoted, actual
        self._anchors = [index for index, line in enumerate(quoted) if line.strip()]
        self._by_width: dict[int, list[int]] = {}
        for index in self._anchors:
            self._by_width.setdefault(width(quoted[index]), []).append(index)
        ours = "".join(indentation(actual[index]) for index in self._anchors)
        self._tabs = "\t" in (ours or unit or "".join(map(indentation, [*quoted, *new])))
        widths = sorted({(width(quoted[index]), width(actual[index])) for index in self._anchors})
        # One depth of the model's stands for several of the file's.
        self._flattened = len(widths) > len(self._by_width)
        # Or its blocks have no depth at all, where the file's have.
        self._flattened |= bool(unit) and not any(map(width, new)) and any(map(opens_block, new[:-1]))
        # Columns of the file's for one of the model's, from the best evidence that there is.
        (low, our_low), (high, our_high) = widths[0], widths[-1]
        if high > low and our_high > our_low:
            self._scale = (our_high - our_low) / (high - low)
        elif ours and all(indentation(quoted[i]) == indentation(actual[i]) for i in self._anchors):
            self._scale = 1
        elif unit and (theirs := indent_unit(new)):
            self._scale = width(unit) / width(theirs)
        elif self._tabs:
            levels = sorted({width(line) for line in [*quoted, *new] if line.strip()})
            self._scale = _TAB / min((b - a for a, b in pairwise(levels)), default=_TAB)
        else:
            self._scale = 1

    def moved(self, added: Sequence[str], start: int, end: int) -> list[str]:
        """New lines that take the place of the quoted lines `[start:end]`."""
        if self._flattened and any(line.strip() for line in added):
            return self._placed_by_neighbours(added, start, end)
        moved = []
        for position, line in enumerate(added, start):
            # The nearest quoted line with this indentation shows what it stands for in the file.
            anchor = _nearest(self._by_width.get(width(line), self._anchors), position)
            moved.append(self._beside(line, anchor))
        return moved

    def _placed_by_neighbours(self, added: Sequence[str], start: int, end: int) -> list[str]:
        """Their own indentation tells nothing, and in Python or YAML a guess would change the meaning."""
        replaced = [index for index in range(start, end) if self._quoted[index].strip()]
        filled = [line for line in added if line.strip()]
        if [*map(opens_block, filled)] == [opens_block(self._quoted[index]) for index in replaced]:
            anchors = iter(replaced)
            return [self._beside(line, next(anchors)) if line.strip() else "" for line in added]
        after = bisect_left(self._anchors, start)
        around = replaced or self._anchors[max(0, after - 1) : after + 1]
        if len(around) == 2 and not replaced and opens_block(self._actual[around[0]]):
            around = around[1:] if width(self._actual[around[1]]) > width(self._actual[around[0]]) else []
        depths = {width(self._actual[index]) for index in around}
        if len(depths) != 1 or any(map(opens_block, [*filled, *(self._actual[i] for i in around[:1])])):
            raise ToolError(_UNLIKE)
        return [self._beside(line, around[0]) for line in added]

    def _beside(self, line: str, anchor: int) -> str:
        if not line.strip():
            return ""
        quoted, actual, body = self._quoted[anchor], self._actual[anchor], line.lstrip(" \t")
        if width(line) == width(quoted):
            return indentation(actual) + body
        depth = max(0, width(actual) + round((width(line) - width(quoted)) * self._scale))
        return ("\t" * (depth // _TAB) + " " * (depth % _TAB) if self._tabs else " " * depth) + body


def _nearest(indexes: Sequence[int], position: int) -> int:
    after = min(bisect_left(indexes, position), len(indexes) - 1)
    return min(indexes[max(0, after - 1) : after + 1], key=lambda index: abs(index - position))
