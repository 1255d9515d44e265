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
    rows: dict[str, int] = {}
    above: Symbol | None = None
    for symbol in symbols:
        listed = re.sub(r"\)| =|$", ",", above.signature) if above and above.line == symbol.line else ""
        if symbol.kind != "property" or f"{symbol.signature}," not in listed:
            rows[f"{symbol.line}: {'  ' * len(symbol.parents)}{symbol.signature}"] = symbol.line
            above = symbol
    return rows


def one_line(signature: str) -> str:
    text = " ".join(signature[: 50 * _SIGNATURE_CHARS].split())
    text = re.sub(r"(?<=[(\[]) |,? (?=[)\]])", "", text)
    return shorten(text.rstrip(" {:;=,"), _SIGNATURE_CHARS)
