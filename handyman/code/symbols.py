"""A declaration, as parsers report it and tools show it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from handyman.text.wording import shorten

_SIGNATURE_CHARS = 200


@dataclass(frozen=True)
class Symbol:
    name: str
    kind: str
    """class, function or property; or block, for what only groups others, such as Rust's `impl`."""
    line: int
    """Of its name."""
    signature: str
    parents: tuple[str, ...] = ()
    """The names of the declarations around it, outermost first."""


def outline_rows(symbols: Iterable[Symbol]) -> dict[str, int]:
    """Each with its line's number. What the row before it shows already, as in `class A(val b)`, has none."""
    rows, last = {}, None
    for symbol in symbols:
        shown = (
            last
            and last.line == symbol.line
            and f"{symbol.signature}," in re.sub(r"\)| =|$", ",", last.signature)
        )
        if not (shown and symbol.kind == "property"):
            rows[f"{symbol.line}: {'  ' * len(symbol.parents)}{symbol.signature}"] = symbol.line
            last = symbol
    return rows


def one_line(signature: str) -> str:
    text = " ".join(signature[: 50 * _SIGNATURE_CHARS].split())
    text = re.sub(r"(?<=[(\[]) |,? (?=[)\]])", "", text)
    return shorten(text.rstrip(" {:;=,"), _SIGNATURE_CHARS)
