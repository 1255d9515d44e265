"""What the shape of a line says about the blocks of code around it, in any language."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from handyman.text.lines import indentation

TAB_WIDTH = 4
_NEARBY_LINES = 200
_COMMENT = re.compile(r"(?:^|\s)(?:# |//)|^\s*\* ")
_CLOSER = re.compile(r"\s*(?:[)\]}]|</|(?:end|fi|done)\b(?! ?[=:]))")
_BRANCH = re.compile(r"\s*(?:else|elif|except|finally|case|default)\b")


def width(line: str) -> int:
    """Return the indentation's width in columns."""
    return len(indentation(line).expandtabs(TAB_WIDTH))


def opens_block(line: str) -> bool:
    """True if the next line has to be indented further, as after `if x:` or `{`."""
    code = _COMMENT.split(line[-400:], maxsplit=1)[0]
    return code.rstrip().endswith((":", "{", "(", "[", "->", "=>", "=", " do", " then"))


def may_open_block(line: str) -> bool:
    """True if the next line may be indented further, which it also may after a tag such as `<ul>`."""
    return opens_block(line) or line.rstrip().endswith(">")


def closes_block(line: str) -> bool:
    """True for a line such as `}`, `</ul>` or `fi`."""
    return _CLOSER.match(line) is not None


def leaves_block(line: str) -> bool:
    """True if the line closes a block, or starts another branch of it as `else` does."""
    return closes_block(line) or _BRANCH.match(line) is not None


def indent_unit(lines: Sequence[str], near: int = 0) -> str:
    """Return the usual step of indentation around the index `near`, or "" if none shows."""
    filled = [line for line in lines[max(0, near - _NEARBY_LINES) : near + _NEARBY_LINES] if line.strip()]
    steps = Counter(
        indentation(inner)[len(indentation(outer)) :]
        for outer, inner in pairwise(filled)
        if opens_block(outer)
    )
    return next((step for step, _ in steps.most_common() if step in ("\t", "  ", "    ")), "")
