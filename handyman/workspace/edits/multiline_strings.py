"""Finds strings and heredocs that span lines, where indentation is a part of the value.

It knows no language, only the marks that most of them share.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import regex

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
    first: int
    last: int
    """The indexes of the lines on which it opens and closes."""
    movable: bool
    """Whether its margin is dropped when it is used, as a docstring's is."""


def long_strings(text: str) -> Iterator[LongString]:
    line, position = 0, 0
    for token in _TOKEN.finditer(text):
        # Without an end, these are more likely a shift, or an inch mark.
        if "\n" not in token[0] or token["endless"] is not None or token["unclosed"] is not None:
            continue
        start, end = token.span()
        line, position = line + text.count("\n", position, start), start
        movable = bool(token["triple"]) and (
            text.startswith((".trimIndent", ".trimMargin"), end)
            or _DEFINITION_END.search(text[max(0, start - 200) : start]) is not None
        )
        yield LongString(line, line + token[0].count("\n"), movable)
