"""Moves new text to the indentation of the lines that it replaces."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

from handyman.text.lines import indentation

_TAB = 4


def reindent(quoted: Sequence[str], actual: Sequence[str], new: Sequence[str]) -> list[str]:
    """`quoted` is how the model wrote the file's lines `actual`; `new` is in the style of `quoted`."""
    from rapidfuzz.distance import Indel

    anchors = [index for index, line in enumerate(quoted) if line.strip()]
    style = _Style([(indentation(quoted[i]), indentation(actual[i])) for i in anchors], new)
    by_indent: dict[str, list[int]] = {}
    for index in anchors:
        by_indent.setdefault(indentation(quoted[index]), []).append(index)

    result: list[str] = []
    same = Indel.opcodes([line.rstrip() for line in quoted], [line.rstrip() for line in new])
    position = 0
    for step in same:
        if step.tag == "equal":
            result += actual[step.src_start : step.src_end]
            position = step.src_end
        for offset, line in enumerate(new[step.dest_start : step.dest_end] if step.tag == "insert" else ()):
            # The nearest quoted line with this indentation shows what it stands for in the file.
            anchor = _nearest(by_indent.get(indentation(line), anchors), position + offset)
            result.append(style.moved(line, indentation(quoted[anchor]), indentation(actual[anchor])))
    return result


class _Style:
    """How a step of the model's indentation translates into the file's."""

    def __init__(self, pairs: Sequence[tuple[str, str]], new: Sequence[str]) -> None:
        theirs = [quoted for quoted, _ in pairs] + [indentation(line) for line in new if line.strip()]
        ours = "".join(actual for _, actual in pairs)
        self._tabs = "\t" in (ours or "".join(theirs))
        widths = sorted({(_width(quoted), _width(actual)) for quoted, actual in pairs})
        (low, our_low), (high, our_high) = widths[0], widths[-1]
        if high > low and our_high > our_low:
            self._scale = (our_high - our_low) / (high - low)
        elif self._tabs:
            levels = sorted({_width(indent) for indent in theirs})
            self._scale = _TAB / min((b - a for a, b in pairwise(levels)), default=_TAB)
        else:
            self._scale = 1

    def moved(self, line: str, quoted: str, actual: str) -> str:
        if not line.strip():
            return ""
        indent, body = indentation(line), line.lstrip(" \t")
        if indent == quoted:
            return actual + body
        width = max(0, _width(actual) + round((_width(indent) - _width(quoted)) * self._scale))
        return ("\t" * (width // _TAB) + " " * (width % _TAB) if self._tabs else " " * width) + body


def _nearest(indexes: Sequence[int], position: int) -> int:
    after = min(bisect_left(indexes, position), len(indexes) - 1)
    return min(indexes[max(0, after - 1) : after + 1], key=lambda index: abs(index - position))


def _width(indent: str) -> int:
    return len(indent.expandtabs(_TAB))
