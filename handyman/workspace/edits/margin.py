"""Fits new text to an exact match that leaves out some or all of its line's indentation, the margin.

`b()` matches exactly in `    b()`. If the new text has several lines, the model may have given the further
ones their margin, or left it out there too. The rule is:

1. The new text goes in literally, unless its lines would then fall out of their block.
2. If they would, each gets the margin, provided that no other reading makes sense.
3. Otherwise the edit is refused.

Besides, a margin that only the new text brings is not doubled, and a removed line takes its margin along.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from handyman.errors import ToolError
from handyman.text.lines import indentation, to_lf
from handyman.text.wording import count
from handyman.workspace.edits.blocks import (
    TAB_WIDTH,
    closes_block,
    indent_unit,
    is_in_long_string,
    leaves_block,
    long_strings,
    may_open_block,
    opens_block,
    width,
)
from handyman.workspace.edits.line_runs import has_too_many_lines
from handyman.workspace.edits.reindent import reindent

_LONGEST_MARGIN = 200
_NEARBY_CHARS = 2000
_SCANNED_CHARS = 200_000
_DEFINITION = re.compile(r"\s*(?:(?:def|class|async def|if __name__)\b|[@#]|[\w.-]+:\s*$)")
_LAST_STATEMENT = re.compile(r"\s*(?:return|raise|pass)\b")
_CONTROL = re.compile(r"(?:if|for|while|with|try)\b")
# A definition may be meant for any outer level, and a directive such as `#endif` for the left edge.
_ANY_LEVEL = re.compile(r"\s*(?:(?:def|class|async def|if __name__)\b|#\w)")

_REMOVED = "The line's indentation was removed with it."
_NOT_DOUBLED = "new_text brought the line's indentation, which was not doubled."
_OUTDENTED = "new_text went in as given: some lines are indented less."
_REINDENTED = "old_text lacked the line's full indentation, so new_text was re-indented."


class Fitted(NamedTuple):
    start: int
    new: str
    note: str = ""
    """A sentence for the model about what it may not expect."""


def with_margin(text: str, at: int, old: str, new: str, *, alone: bool = True) -> Fitted:
    """Return what replaces the match of `old` at `at`, and from where. `alone` means it is the only match."""
    margin = _margin(text, at)
    if not margin or not old.partition("\n")[0].strip():
        return Fitted(at, new)
    if not new and old.endswith("\n"):
        # Left behind, the margin would join that of the next line.
        return Fitted(at - len(margin), "", _REMOVED)
    if not new.partition("\n")[0].strip() or has_too_many_lines(new):
        return Fitted(at, new)
    if "\n" in new.strip() and "\n" not in old.rstrip("\n"):
        return _one_into_several(text, at, margin, old.rstrip("\n"), new, alone=alone)
    # Further lines of `old` matched exactly, so the model gives further lines their margin.
    if alone and _indents_by_mistake(old, new):
        if indentation(new) != margin:
            raise _unclear(text, at, margin)
        return Fitted(at - len(margin), new, _NOT_DOUBLED)
    return Fitted(at, new)


def _one_into_several(text: str, at: int, margin: str, quoted: str, new: str, *, alone: bool) -> Fitted:
    """Apply the rule to the one line `quoted`, where only the new lines' shape tells how they were meant."""
    actual, lines = margin + quoted, to_lf(new).split("\n")
    in_strings = {index for string in long_strings(new) for index in string.inside}
    code = [line for index, line in enumerate(lines) if index not in in_strings]
    second = _first_filled(code[1:])
    if second and not width(quoted) and indentation(new) == margin and _follows(lines[0], second):
        return Fitted(at - len(margin), new, _NOT_DOUBLED)

    end = at + len(quoted)
    rest_of_line, *following = text[end : end + _NEARBY_CHARS].split("\n")
    below = _first_filled(following)
    if not second or not _falls_out(code, width(actual), quoted, below):
        return Fitted(at, new, _OUTDENTED if _any_shallower(lines[1:], width(actual)) else "")
    # A model that quotes a margin takes it for the whole one, which is proof enough of the slip.
    proven = _has_margin(quoted) or (
        not rest_of_line.strip()
        and _is_in_block(text, at, width(actual))
        and _is_self_contained(lines, quoted)
        and _needs_margin(lines, margin, quoted, below)
    )
    if not proven or not alone or in_strings or is_in_long_string(text, at):
        raise _unclear(text, at, indentation(actual))
    unit = indent_unit(text[max(0, at - _NEARBY_CHARS) : at + _NEARBY_CHARS].split("\n"))
    return Fitted(at - len(margin), "\n".join(reindent([quoted], [actual], lines, unit)), _REINDENTED)


def _falls_out(lines: Sequence[str], depth: int, quoted: str, below: str) -> bool:
    """True if, taken literally, `lines` would fall out of the block that they start in.

    The first of them lands at `depth`, and `below` is the file's next line.
    """
    first, second = lines[0], _first_filled(lines[1:])
    # A body would be no deeper than the line that opens it.
    if opens_block(first) and not closes_block(second) and width(quoted) < width(second) <= depth:
        return True
    # Only lines that are in step with the file show that a quoted margin was not meant as the whole one.
    if _has_margin(quoted):
        return not _follows(" " * depth + first.lstrip(), second) or _any_shallower(lines[1:], depth)
    # A statement's second line is placed as if its first stood at the left edge.
    after_bracket = first[width(second) - 1 : width(second)] in ("(", "[", "{")
    if _continues(first, second) and (width(quoted) < width(second) < depth or after_bracket):
        return True
    # A line goes back to the left edge for no reason.
    for index, line in enumerate(lines[1:], 1):
        if line.strip() and width(line) < depth:
            return width(line) == width(quoted) and not _ends_files_block(lines[:index], line, below)
    return False


def _ends_files_block(above: Sequence[str], line: str, below: str) -> bool:
    """True if `line`, which follows the new lines `above`, has a reason to stand outside the file's block."""
    if leaves_block(line) and not any(map(may_open_block, above)):
        return True
    if width(below) > width(line) or closes_block(below):
        return False
    # A block of Python or YAML ends here anyway, so `line` may start what comes after it.
    returned = _LAST_STATEMENT.match(_first_filled(reversed(above))) and not any(map(opens_block, above))
    return bool(returned or (not above[-1].strip() and _DEFINITION.match(line)))


def _is_in_block(text: str, at: int, depth: int) -> bool:
    """True if the line at `at` is inside a block of code. In prose, any line may start at the left edge."""
    above = reversed(text[max(0, at - _SCANNED_CHARS) : at].split("\n"))
    return may_open_block(_first_filled(line for line in above if width(line) < depth))


def _is_self_contained(lines: Sequence[str], quoted: str) -> bool:
    """True if `lines` are well indented from the left edge, and so can be moved as one piece."""
    for line, following in pairwise(filter(str.strip, lines)):
        step = width(following) - width(line)
        too_deep = step > (TAB_WIDTH if may_open_block(line) else 0)
        too_shallow = opens_block(line) and step <= 0
        leaves_outer_block = leaves_block(following) and step >= 0
        # In a shell, a margin after `ab\` would split the word that goes on in the next line.
        splits_word = line.endswith("\\") and not line.endswith(" \\") and not width(following)
        if too_deep or too_shallow or leaves_outer_block or splits_word:
            return False
        if _ANY_LEVEL.match(following) and following != quoted:
            return False
    return not width(lines[0])


def _needs_margin(lines: Sequence[str], margin: str, quoted: str, below: str) -> bool:
    """True if `lines` make sense only with `margin` before each."""
    depth, second, last = width(margin), _first_filled(lines[1:]), _first_filled(reversed(lines))
    # The second line may be where it belongs already. Among spaces, a tab's width is not known.
    if width(second) > depth or ("\t" not in margin and any(line.startswith("\t") for line in lines)):
        return False
    # The file's block goes on below, or is closed there, and `last` does not open one in its place.
    goes_on = width(below) >= depth and width(below) > width(last)
    ends_open = may_open_block(last) and "</" not in last
    if (goes_on or (closes_block(below) and not width(last))) and not ends_open:
        return True
    # The quoted line itself would leave its block, or the body of an `if` would be no deeper than the `if`.
    return last == quoted or bool(_CONTROL.match(lines[0]) and width(second))


def _indents_by_mistake(old: str, new: str) -> bool:
    """True if only `new` starts with a margin, in an edit that is not about moving lines to the right."""
    if width(old) or not _has_margin(new) or old.split() == new.split():
        return False
    old_second, new_second = (_first_filled(side.split("\n")[1:]) for side in (old, new))
    return width(new_second) <= width(old_second)


def _margin(text: str, at: int) -> str:
    """Return what stands before `at` on its line, if that is only blanks."""
    before = text[max(0, at - _LONGEST_MARGIN) : at]
    margin = before[before.rfind("\n") + 1 :]
    return "" if margin.strip(" \t") or len(margin) == _LONGEST_MARGIN else margin


def _has_margin(line: str) -> bool:
    # A single space may just be the one before a word.
    return width(line) > 1


def _first_filled(lines: Iterable[str]) -> str:
    return next((line for line in lines if line.strip()), "")


def _follows(line: str, following: str) -> bool:
    """True if `following` is indented as the line after `line` should be."""
    return width(following) > width(line) if opens_block(line) else width(following) == width(line)


def _continues(line: str, following: str) -> bool:
    """True if the two lines are parts of one statement."""
    unclosed = sum(map(line.count, "([{")) > sum(map(line.count, ")]}"))
    return unclosed or line.endswith("\\") or following.lstrip().startswith((".", "?."))


def _any_shallower(lines: Iterable[str], depth: int) -> bool:
    return any(width(line) < depth for line in lines if line.strip())


def _unclear(text: str, at: int, margin: str) -> ToolError:
    line = text.count("\n", 0, at) + 1
    blanks = count(len(margin), "tab" if "\t" in margin else "space")
    return ToolError(
        f"Line {line} is indented by {blanks}, which old_text leaves out, so it is unclear how deep the new "
        "lines go. Nothing was changed. Start old_text with that indentation, and give every line of "
        "new_text its full indentation."
    )
