"""What the shape of a text says about its blocks of code, and about its strings that span lines.

It knows no language, only the marks that most of them share.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import regex

from handyman.text.lines import indentation

TAB_WIDTH = 4
_SCANNED_CHARS = 200_000
_NEARBY_LINES = 200
_COMMENT = regex.compile(r"(?:^|\s)(?:# |//)|^\s*\* ")
_CLOSER = regex.compile(r"\s*(?:[)\]}]|</|(?:end|fi|done)\b(?! ?[=:]))")
_BRANCH = regex.compile(r"\s*(?:else|elif|except|finally|case|default)\b")
_TOKEN = regex.compile(
    r"""
    (?<!\S)(?:\#|//)[^\n]* | `{3,}
    | (?P<triple>"{3}|'{3}) .*? (?:(?P=triple)|\Z)
    | <<[-~<]?[ ]?["'\\]?(?P<word>[A-Za-z_]\w{0,60}+) (?=[^\n]{0,200}\n) .*?
      (?:\n[ \t]*+(?P=word)\b|(?P<endless>\Z))
    | '[^'\n]{0,400}'
    | (?P<quote>["`]|(?<=[ =(])') (?:\\.|(?!(?P=quote)).)*+ (?:(?P=quote)|(?P<unclosed>\Z))
    """,
    regex.VERBOSE | regex.DOTALL,
)
_DEFINITION_END = regex.compile(r"(?:\)|->.*|\bclass .*):\s*\n\s*r?\Z")


@dataclass(frozen=True)
class LongString:
    """A string or heredoc that spans lines, where indentation is a part of the value."""

    inside: range
    """The indexes of the lines that start inside it. It opens on the line before them."""
    movable: bool
    """True if its margin is dropped when it is used, as a docstring's is."""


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


def long_strings(text: str) -> Iterator[LongString]:
    line, position = 0, 0
    for token in _TOKEN.finditer(text):
        # A `<<` or a quote that is never closed is more likely a shift, or an inch mark.
        if "\n" not in token[0] or token["endless"] is not None or token["unclosed"] is not None:
            continue
        start, end = token.span()
        line, position = line + text.count("\n", position, start), start
        movable = bool(token["triple"]) and (
            text.startswith((".trimIndent", ".trimMargin"), end)
            or _DEFINITION_END.search(text[max(0, start - 200) : start]) is not None
        )
        yield LongString(range(line + 1, line + 1 + token[0].count("\n")), movable)


def is_in_long_string(text: str, at: int) -> bool:
    """True if the line at this offset starts inside a string, as far as the text around it shows."""
    start = max(0, at - _SCANNED_CHARS)
    line = text.count("\n", start, at)
    return any(line in string.inside for string in long_strings(text[start : at + _SCANNED_CHARS]))
