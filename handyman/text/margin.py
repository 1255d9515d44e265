"""An exact match that starts within a line's indentation, or right after it.

`b()` matches exactly in `    b()`, though the model may have meant the whole line and left its margin
out. Then the further lines of its new text lack that margin too. Where the literal result could be what
was meant, it stands.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from handyman.text.lines import indentation
from handyman.text.reindent import indent_unit, opens_block, reindent, width

_LONGEST_MARGIN = 200
_NEARBY_CHARS = 2000
_CLOSER = re.compile(r"[)\]}]|</|(?:end|fi|done)\b")
_DEFINITION = re.compile(r"(?:def|class|async def|if __name__)\b|[@#]|[\w.-]+:$")
_LAST_STATEMENT = re.compile(r"(?:return|raise|pass)\b")
_BRANCH = re.compile(r"(?:else|elif|except|finally|case|default)\b")


def with_margin(text: str, at: int, old: str, new: str) -> tuple[int, str] | None:
    """Where the line starts, and the text to put from there; None when `new` goes in as it is."""
    if new and "\n" not in new.strip():
        return None
    before = text[max(0, at - _LONGEST_MARGIN) : at]
    margin = before[before.rfind("\n") + 1 :]
    if (
        not margin
        or margin.strip(" \t")
        or len(margin) == _LONGEST_MARGIN
        or not old.partition("\n")[0].strip()
    ):
        return None
    start = at - len(margin)
    if not new:
        # Left behind, the margin would join that of the next line.
        return (start, "") if old.endswith("\n") else None
    quoted, lines = old.rstrip("\n"), new.split("\n")
    # Further lines that matched exactly show that the model writes them with their margin.
    if "\n" in quoted or not lines[0].strip():
        return None
    actual, filled = margin + quoted, [line for line in lines if line.strip()]
    if not width(quoted) and indentation(lines[0]) == margin and _follows(filled[0], filled[1]):
        return start, new
    end = at + len(quoted)
    following = next((line for line in text[end : end + _NEARBY_CHARS].split("\n")[1:] if line.strip()), "")
    if not _lacks_margin(lines, width(actual), width(quoted), following):
        return None
    unit = indent_unit(text[max(0, at - _NEARBY_CHARS) : at + _NEARBY_CHARS].split("\n"))
    return start, "\n".join(reindent([quoted], [actual], lines, unit))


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
