"""An exact match that starts within a line's indentation, or right after it.

`b()` matches exactly in `    b()`, though the model may have meant the whole line and left its margin
out. Then the further lines of its new text lack that margin too. They get it only where the quotation
or the code around it proves the slip, and no string spans lines. Where they seem to lack it without proof,
the edit is refused.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from handyman.errors import ToolError
from handyman.text.lines import indentation, to_lf
from handyman.text.wording import count
from handyman.workspace.edits.line_runs import has_too_many_lines
from handyman.workspace.edits.multiline_strings import long_strings
from handyman.workspace.edits.reindent import indent_unit, opens_block, reindent, width

_SCANNED_CHARS = 200_000
_LONGEST_MARGIN = 200
_NEARBY_CHARS = 2000
_WIDEST_STEP = 4
_CLOSER = re.compile(r"\s*(?:[)\]}]|</|(?:end|fi|done)\b(?! ?[=:]))")
_BRANCH = re.compile(r"\s*(?:else|elif|except|finally|case|default)\b")
_DEFINITION = re.compile(r"\s*(?:(?:def|class|async def|if __name__)\b|[@#]|[\w.-]+:\s*$)")
_LAST_STATEMENT = re.compile(r"\s*(?:return|raise|pass)\b")
_CONTROL = re.compile(r"(?:if|for|while|with|try)\b")
# A definition may be meant for any outer level, and a directive for the left edge.
_OWN_LEVEL = re.compile(r"\s*(?:(?:def|class|async def|if __name__)\b|#\w)")

_REMOVED = "The line's indentation was removed with it."
_NOT_DOUBLED = "new_text brought the line's indentation, which was not doubled."
_OUTDENTED = "new_text went in as given: some lines are indented less."
_REINDENTED = "old_text lacked the line's full indentation, so new_text was re-indented."


class Fitted(NamedTuple):
    start: int
    new: str
    note: str = ""
    """For the model, about what it may not expect."""


def with_margin(text: str, at: int, old: str, new: str, *, alone: bool = True) -> Fitted:
    """What takes the place of the match, and from where. `alone` says that there is no other match."""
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
    # No further line is new, or those that matched exactly show that the model writes them with their margin.
    if alone and _indents_by_mistake(old, new):
        if indentation(new) != margin:
            raise _unclear(text, at, margin)
        return Fitted(at - len(margin), new, _NOT_DOUBLED)
    return Fitted(at, new)


def _margin(text: str, at: int) -> str:
    """What stands before `at` on its line, if that is only blanks."""
    before = text[max(0, at - _LONGEST_MARGIN) : at]
    margin = before[before.rfind("\n") + 1 :]
    return "" if margin.strip(" \t") or len(margin) == _LONGEST_MARGIN else margin


def _has_margin(line: str) -> bool:
    """One space may just be what stands before a word."""
    return width(line) > 1


def _first_filled(lines: Iterable[str]) -> str:
    return next((line for line in lines if line.strip()), "")


def _indents_by_mistake(old: str, new: str) -> bool:
    """Whether only `new` starts with a margin, in an edit that is not about moving lines to the right."""
    if width(old) or not _has_margin(new) or old.split() == new.split():
        return False
    old_second, new_second = (_first_filled(side.split("\n")[1:]) for side in (old, new))
    return not new_second or width(new_second) <= width(old_second)


def _one_into_several(text: str, at: int, margin: str, quoted: str, new: str, *, alone: bool) -> Fitted:
    """`quoted` is one line, so only the shape of the new lines tells how they were meant."""
    actual, lines = margin + quoted, to_lf(new).split("\n")
    in_strings = {index for s in long_strings(new) for index in range(s.first + 1, s.last + 1)}
    code = [line for index, line in enumerate(lines) if index not in in_strings]
    second = _first_filled(code[1:])
    if second and not width(quoted) and indentation(new) == margin and _follows(lines[0], second):
        return Fitted(at - len(margin), new, _NOT_DOUBLED)

    end = at + len(quoted)
    rest, *following = text[end : end + _NEARBY_CHARS].split("\n")
    below = _first_filled(following)
    if not second or not _lacks_margin(code, width(actual), quoted, below):
        return Fitted(at, new, _OUTDENTED if _any_shallower(lines[1:], width(actual)) else "")
    # The plainest proof of the slip is a quotation with a margin that is not the file's.
    proven = _has_margin(quoted) or (
        not rest.strip()
        and _is_in_block(text, at, width(actual))
        and _is_self_contained(lines, quoted)
        and _must_move(lines, margin, quoted, below)
    )
    if not proven or in_strings or not alone or _is_in_string(text, at):
        raise _unclear(text, at, indentation(actual))
    unit = indent_unit(text[max(0, at - _NEARBY_CHARS) : at + _NEARBY_CHARS].split("\n"))
    return Fitted(at - len(margin), "\n".join(reindent([quoted], [actual], lines, unit)), _REINDENTED)


def _lacks_margin(lines: Sequence[str], depth: int, quoted: str, below: str) -> bool:
    """Whether, taken literally, `lines` would fall out of the block that they start in.

    The first of them lands at `depth`, and `below` is the file's next line.
    """
    first, second = lines[0], _first_filled(lines[1:])
    # A body that would be no deeper than the line that opens it.
    if opens_block(first) and not _CLOSER.match(second) and width(quoted) < width(second) <= depth:
        return True
    # A model that gives a margin takes it for the whole one, unless its further lines show otherwise.
    if _has_margin(quoted):
        return not _follows(" " * depth + first.lstrip(), second) or _any_shallower(lines[1:], depth)
    # A statement's second line, placed as if the first stood where the quotation does.
    if _continues(first, second) and (width(quoted) < width(second) < depth or _is_aligned(first, second)):
        return True
    # A line as shallow as the quotation, with no reason to be.
    index = next((i for i, line in enumerate(lines) if i and line.strip() and width(line) < depth), None)
    if index is None or width(lines[index]) != width(quoted):
        return False
    return not (
        _leaves_block(lines[:index], lines[index]) or _starts_anew(lines[:index], lines[index], below)
    )


def _is_in_block(text: str, at: int, depth: int) -> bool:
    """Whether it is indented as code is. In prose, an outline or a table, any line may start at the edge."""
    above = reversed(text[max(0, at - _SCANNED_CHARS) : at].split("\n"))
    return _opens(_first_filled(line for line in above if width(line) < depth))


def _is_self_contained(lines: Sequence[str], quoted: str) -> bool:
    """Whether they are well indented from the left edge, and close no block but their own."""
    for line, following in pairwise(filter(str.strip, lines)):
        step = width(following) - width(line)
        if step > _WIDEST_STEP * _opens(line) or (opens_block(line) and step <= 0) or line.endswith("\\"):
            return False
        if step >= 0 and (_CLOSER.match(following) or _BRANCH.match(following)):
            return False
        if _OWN_LEVEL.match(following) and following != quoted:
            return False
    return not width(lines[0])


def _must_move(lines: Sequence[str], margin: str, quoted: str, below: str) -> bool:
    """Whether `lines` make sense only with `margin` before each."""
    depth, second, last = width(margin), _first_filled(lines[1:]), _first_filled(reversed(lines))
    # The second may be where it belongs already. Among spaces, a tab's width is not known.
    if width(second) > depth or ("\t" not in margin and any(line.startswith("\t") for line in lines)):
        return False
    # The file's block goes on after them. Only a comment, or the head of another block, could interrupt it.
    goes_on = width(below) >= depth and width(below) > width(last)
    if goes_on or (_CLOSER.match(below) and not width(last)):
        is_head = opens_block(last) or (_opens(last) and "</" not in last)
        if not is_head and not last.startswith(("#", "//", "/*")):
            return True
    # After a blank line, something new may start further out.
    if any(not line.strip() and following[:1].strip() for line, following in pairwise(lines)):
        return False
    # The quoted line would leave its block, or a body would be no deeper than its head.
    return last == quoted or bool(_CONTROL.match(lines[0]) and width(second))


def _opens(line: str) -> bool:
    return opens_block(line) or line.rstrip().endswith(">")


def _follows(line: str, following: str) -> bool:
    return width(following) > width(line) if opens_block(line) else width(following) == width(line)


def _any_shallower(lines: Iterable[str], depth: int) -> bool:
    return any(width(line) < depth for line in lines if line.strip())


def _continues(line: str, following: str) -> bool:
    unclosed = sum(map(line.count, "([{")) > sum(map(line.count, ")]}"))
    return unclosed or line.endswith("\\") or following.lstrip().startswith((".", "?."))


def _is_aligned(line: str, following: str) -> bool:
    """Whether `following` starts just after the column of an opening bracket."""
    return line[width(following) - 1 : width(following)] in ("(", "[", "{")


def _leaves_block(above: Sequence[str], line: str) -> bool:
    """Whether it is a `}` or an `else` of the file's own block, and not of one that the new lines open."""
    return not any(map(_opens, above)) and bool(_CLOSER.match(line) or _BRANCH.match(line))


def _starts_anew(above: Sequence[str], line: str, below: str) -> bool:
    """Whether a block of Python or YAML ends here in the file, and `line` seems to start the next."""
    if width(below) > width(line) or _CLOSER.match(below):
        return False
    returned = _LAST_STATEMENT.match(_first_filled(reversed(above))) and not any(map(opens_block, above))
    return bool(returned or (not above[-1].strip() and _DEFINITION.match(line)))


def _is_in_string(text: str, at: int) -> bool:
    start = max(0, at - _SCANNED_CHARS)
    line = text.count("\n", start, at)
    return any(s.first < line <= s.last for s in long_strings(text[start : at + _SCANNED_CHARS]))


def _unclear(text: str, at: int, margin: str) -> ToolError:
    line = text.count("\n", 0, at) + 1
    blanks = count(len(margin), "tab" if "\t" in margin else "space")
    return ToolError(
        f"Line {line} is indented by {blanks}, which old_text leaves out, so it is unclear how deep the new "
        "lines go. Nothing was changed. Start old_text with that indentation, and give every line of "
        "new_text its full indentation."
    )
