"""Moves new text to the indentation of the lines that it replaces.

A quoted line that stays keeps the file's bytes. A new line stands to the file's lines as it stood to the
quoted ones. Where that depth would be a guess, or would change a string's value, the edit is refused.
"""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

from handyman.errors import ToolError
from handyman.text.lines import indentation
from handyman.workspace.edits.blocks import TAB_WIDTH, indent_unit, long_strings, opens_block, width
from handyman.workspace.edits.diff import sections

_UNLIKE = (
    "The lines were found, but their indentation is so unlike the file's that the new lines' cannot be told. "
    "Nothing was changed. Send them again, indented as in the file."
)


def reindent(quoted: Sequence[str], actual: Sequence[str], new: Sequence[str], unit: str) -> list[str]:
    """Return each line of `new`, indented as the file is.

    `quoted` is how the model wrote the file's lines `actual`, which are not all blank, and `new` is in the
    same style. `unit` is one step of the file's indentation, if that is known.
    """
    # The lines matched but for white space. Where that includes a no-break space, their depth is unknown.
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
    """Refuse to move `fresh` lines inside a new string, where nothing shows if their margin was meant."""
    for string in long_strings("\n".join(given)):
        changed = any(index in fresh and given[index] != moved[index] for index in string.inside)
        if changed and string.inside.start - 1 in fresh and not string.movable:
            raise ToolError(
                "The lines were found with another indentation, and fitting the new ones would change a "
                "multi-line string or heredoc. Nothing was changed. Send them again, indented as in the file."
            )


def _with_first_margin(
    quoted: Sequence[str], actual: Sequence[str], new: Sequence[str], unit: str
) -> tuple[Sequence[str], Sequence[str]]:
    """Give both texts their first line's indentation back, if they lost only that, as by `strip()`."""
    rest_agrees = [
        indentation(q) == indentation(a) for q, a in zip(quoted[1:], actual[1:], strict=True) if q.strip()
    ]
    if width(quoted[0]) or not new or width(new[0]) or not rest_agrees or not all(rest_agrees):
        return quoted, new
    # The rest may agree by chance, with the model's wider step making up for a margin that all lines lack.
    # That shows in a new line at the left edge, where the file has none, or in the step of the new lines.
    known = {"", *(line.rstrip() for line in quoted)}
    flush_left = any(not width(line) and line.rstrip() not in known for line in new[1:])
    if (flush_left and all(map(width, filter(None, actual)))) or indent_unit(new[1:]) not in ("", unit):
        return quoted, new
    margin = indentation(actual[0])
    return [margin + quoted[0], *quoted[1:]], [margin + new[0], *new[1:]]


class _Style:
    """A translation of the model's indentation into the file's.

    Its anchors are the indexes of the quoted lines that are not blank, whose depth in the file is known.
    """

    def __init__(self, quoted: Sequence[str], actual: Sequence[str], new: Sequence[str], unit: str) -> None:
        self._quoted, self._actual = quoted, actual
        self._anchors = [index for index, line in enumerate(quoted) if line.strip()]
        self._by_width: dict[int, list[int]] = {}
        for index in self._anchors:
            self._by_width.setdefault(width(quoted[index]), []).append(index)
        in_file = "".join(indentation(actual[index]) for index in self._anchors)
        self._tabs = "\t" in (in_file or unit or "".join(map(indentation, [*quoted, *new])))
        widths = sorted({(width(quoted[index]), width(actual[index])) for index in self._anchors})
        # Text is flattened if one of its depths stands for several of the file's, or its blocks have none.
        flat_blocks = bool(unit) and not any(map(width, new)) and any(map(opens_block, new[:-1]))
        self._flattened = len(widths) > len(self._by_width) or flat_blocks
        # The scale is the file's columns for one of the model's, from the best evidence that there is.
        (low, file_low), (high, file_high) = widths[0], widths[-1]
        if high > low and file_high > file_low:
            self._scale = (file_high - file_low) / (high - low)
        elif in_file and all(indentation(quoted[i]) == indentation(actual[i]) for i in self._anchors):
            self._scale = 1
        elif unit and (model_unit := indent_unit(new)):
            self._scale = width(unit) / width(model_unit)
        elif self._tabs:
            levels = sorted({width(line) for line in [*quoted, *new] if line.strip()})
            self._scale = TAB_WIDTH / min((b - a for a, b in pairwise(levels)), default=TAB_WIDTH)
        else:
            self._scale = 1

    def moved(self, added: Sequence[str], start: int, end: int) -> list[str]:
        """Indent the new lines that take the place of the quoted lines `[start:end]`."""
        if self._flattened and any(line.strip() for line in added):
            return self._placed_by_neighbours(added, start, end)
        moved = []
        for position, line in enumerate(added, start):
            # The nearest quoted line with this indentation shows what it stands for in the file.
            anchor = _nearest(self._by_width.get(width(line), self._anchors), position)
            moved.append(self._beside(line, anchor))
        return moved

    def _placed_by_neighbours(self, added: Sequence[str], start: int, end: int) -> list[str]:
        """Indent flattened lines like those that they replace or stand between, if that leaves no doubt.

        In Python or YAML, a guess would change the meaning.
        """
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
        """Indent a line so that it stands to the file's line `anchor` as it stood to the quoted one."""
        if not line.strip():
            return ""
        quoted, actual, body = self._quoted[anchor], self._actual[anchor], line.lstrip(" \t")
        if width(line) == width(quoted):
            return indentation(actual) + body
        depth = max(0, width(actual) + round((width(line) - width(quoted)) * self._scale))
        tabs, spaces = divmod(depth, TAB_WIDTH) if self._tabs else (0, depth)
        return "\t" * tabs + " " * spaces + body


def _nearest(indexes: Sequence[int], position: int) -> int:
    after = min(bisect_left(indexes, position), len(indexes) - 1)
    return min(indexes[max(0, after - 1) : after + 1], key=lambda index: abs(index - position))
