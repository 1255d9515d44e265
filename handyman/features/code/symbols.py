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
    """One of class, function, property and block. A block only groups others, as Rust's `impl` does."""
    line: int
    """The number of the line that holds the name."""
    signature: str
    parents: tuple[str, ...] = ()
    """The names of the declarations around it, outermost first."""


def outline_rows(symbols: Iterable[Symbol]) -> dict[str, int]:
    """Return an outline's rows, each with its line number.

    A property gets no row if the one before it shows it already, as `class A(val b)` does.
    """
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
