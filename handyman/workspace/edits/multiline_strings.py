"""Finds strings and heredocs that span lines, where indentation is a part of the value.

It knows no language, only the marks that most of them share.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import regex

_SCANNED_CHARS = 200_000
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
    """The index of the line on which it opens."""
    inside: range
    """The indexes of the lines that start inside it."""
    movable: bool
    """True if its margin is dropped when it is used, as a docstring's is."""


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
        yield LongString(line, range(line + 1, line + 1 + token[0].count("\n")), movable)


def is_in_long_string(text: str, at: int) -> bool:
    """True if the line at this offset starts inside a string, as far as the text around it shows."""
    start = max(0, at - _SCANNED_CHARS)
    line = text.count("\n", start, at)
    return any(line in string.inside for string in long_strings(text[start : at + _SCANNED_CHARS]))
