"""An exact match that starts within a line's indentation, or right after it.

`b()` matches exactly in `    b()`, though the model may have meant the whole line and left its margin
out. Then the further lines of its new text lack that margin too. They get it only where the quotation
proves the slip, and no string spans lines. Where they seem to lack it without proof, the edit is refused.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from handyman.errors import ToolError
from handyman.text.lines import indentation, to_lf
from handyman.text.reindent import indent_unit, opens_block, reindent, width
from handyman.text.strings import long_strings
from handyman.text.wording import count

_SCANNED_CHARS = 200_000
_LONGEST_MARGIN = 200
_NEARBY_CHARS = 2000
_CLOSER = re.compile(r"[)\]}]|</|(?:end|fi|done)\b")
_DEFINITION = re.compile(r"(?:def|class|async def|if __name__)\b|[@#]|[\w.-]+:$")
_LAST_STATEMENT = re.compile(r"(?:return|raise|pass)\b")
_BRANCH = re.compile(r"(?:else|elif|except|finally|case|default)\b")


class Fitted(NamedTuple):
    start: int
    new: str
    note: str = ""
    """For the model, about what it may not expect."""


def with_margin(text: str, at: int, old: str, new: str, *, alone: bool = True) -> Fitted:
    """What takes the place of the match, and from where. `alone` says that there is no other match."""
    literal = Fitted(at, new)
    margin = _margin(text, at)
    if not margin or not old.partition("\n")[0].strip():
        return literal
    start = at - len(margin)
    if not new and old.endswith("\n"):
        # Left behind, the margin would join that of the next line.
        return Fitted(start, "", "The line's indentation was removed with it.")
    quoted, lines = old.rstrip("\n"), to_lf(new).split("\n")
    # Further lines that matched exactly show that the model writes them with their margin.
    if "\n" not in new.strip() or "\n" in quoted or not lines[0].strip():
        return literal
    actual, end = margin + quoted, at + len(quoted)
    in_strings = {i for s in long_strings(new) for i in range(s.first + 1, s.last + 1)}
    code = [line for index, line in enumerate(lines) if index not in in_strings]
    second = next((line for line in code[1:] if line.strip()), "")
    if second and not width(quoted) and indentation(lines[0]) == margin and _follows(lines[0], second):
        return Fitted(start, new, "new_text brought the line's indentation, which was not doubled.")
    following = next((line for line in text[end : end + _NEARBY_CHARS].split("\n")[1:] if line.strip()), "")
    if not second or not _lacks_margin(code, width(actual), width(quoted), following):
        outdented = any(width(line) < width(actual) for line in lines[1:] if line.strip())
        return Fitted(at, new, "new_text went in as given: some lines are indented less." * outdented)
    # One space may just be what stands before a word. More is a margin, and not the file's.
    if width(quoted) < 2 or in_strings or not alone or _is_in_string(text, at):
        raise _unclear(text.count("\n", 0, at) + 1, indentation(actual))
    unit = indent_unit(text[max(0, at - _NEARBY_CHARS) : at + _NEARBY_CHARS].split("\n"))
    moved = "\n".join(reindent([quoted], [actual], lines, unit))
    return Fitted(
        start, moved, "old_text had only a part of the line's indentation, so new_text was re-indented."
    )


def _margin(text: str, at: int) -> str:
    """What stands before `at` on its line, if that is only blanks."""
    before = text[max(0, at - _LONGEST_MARGIN) : at]
    margin = before[before.rfind("\n") + 1 :]
    return "" if margin.strip(" \t") or len(margin) == _LONGEST_MARGIN else margin


def _is_in_string(text: str, at: int) -> bool:
    start = max(0, at - _SCANNED_CHARS)
    line = text.count("\n", start, at)
    return any(s.first < line <= s.last for s in long_strings(text[start : at + _SCANNED_CHARS]))


def _unclear(line: int, margin: str) -> ToolError:
    blanks = count(len(margin), "tab" if "\t" in margin else "space")
    return ToolError(
        f"Line {line} is indented by {blanks}, which old_text leaves out, so it is unclear how deep the new "
        "lines go. Nothing was changed. Start old_text with that indentation, and give every line of "
        "new_text its full indentation."
    )


def _follows(line: str, following: str) -> bool:
    return width(following) > width(line) if opens_block(line) else width(following) == width(line)


def _lacks_margin(lines: Sequence[str], depth: int, quoted_depth: int, following: str) -> bool:
    """Whether, taken literally, `lines` would fall out of the block that they start in."""
    second = next(line for line in lines[1:] if line.strip())
    if opens_block(lines[0]) and not _CLOSER.match(second.strip()) and quoted_depth < width(second) <= depth:
        return True
    if quoted_depth > 1:
        # A model that gives a margin takes it for the whole one, unless its next line shows otherwise.
        return not _follows(" " * depth + lines[0].lstrip(), second) or any(
            width(x) < depth for x in lines[1:] if x.strip()
        )
    continues = second.lstrip().startswith((".", "?.")) or _is_unfinished(lines[0])
    aligned = lines[0][width(second) - 1 : width(second)] in ("(", "[", "{")
    if continues and (quoted_depth < width(second) < depth or aligned):
        return True
    opened = False
    for index, (previous, line) in enumerate(pairwise(lines), 1):
        opened |= opens_block(previous) or previous.rstrip().endswith(">")
        if line.strip() and width(line) < depth:
            leaves = not opened and (_CLOSER.match(line.strip()) or _BRANCH.match(line.strip()))
            block_ends = width(following) <= width(line) and not _CLOSER.match(following.strip())
            return (
                width(line) == quoted_depth and not leaves and not (block_ends and _starts_anew(lines, index))
            )
    return False


def _is_unfinished(line: str) -> bool:
    return line.endswith("\\") or sum(map(line.count, "([{")) > sum(map(line.count, ")]}"))


def _starts_anew(lines: Sequence[str], index: int) -> bool:
    """Whether this line, at the end of a block in Python or YAML, reads like the start of the next."""
    above = next(line for line in reversed(lines[:index]) if line.strip())
    returned = _LAST_STATEMENT.match(above.strip()) and not any(map(opens_block, lines[:index]))
    return bool(returned or (not lines[index - 1].strip() and _DEFINITION.match(lines[index].strip())))
