"""Reads XML that anyone may have written.

Invariant: nothing is fetched and nothing expands. A DOCTYPE may name a DTD, as JaCoCo's does, which is
never loaded; one that declares anything itself is refused.
"""

import codecs
import re
from contextlib import suppress
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from handyman.errors import ToolError
from handyman.limits import MIB
from handyman.text.encoding import decode, printable
from handyman.text.wording import size

_DEPTH = 100
_TAG_BYTES = 8 * MIB
# The bulk of a large report, and of no use here.
_UNREAD = {"system-out", "system-err", "line", "method"}
_DECLARED = re.compile(rb"""\s*+<\?xml[^>]{0,100}?encoding\s*+=\s*+["']([\w.-]{1,30})["']""")
# Test runners copy colour codes into messages, though XML forbids them.
_FORBIDDEN = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    r"|&#(?:0*+(?:[1-8]|1[124-9]|2[0-9]|3[01])?|x0*+(?:[1-8bcef]|1[0-9a-f])?);",
    re.IGNORECASE,
)
# Some of Java's writers give an emoji as its two UTF-16 halves, which XML forbids too.
_HALVES = re.compile(r"(?:&#(?:5[5-7][0-9]{3}|xd[89a-f][0-9a-f]{2});)+", re.IGNORECASE)


def parse(name: str, source: bytes | str) -> Element:
    text = source if isinstance(source, str) else _decoded(source)
    text = _FORBIDDEN.sub("", printable(text)).lstrip("\ufeff \t\r\n")
    text = _HALVES.sub(_joined, text)
    if not text:
        raise ToolError(f"{name} is empty.")
    builder = _Builder(name)
    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = builder.doctype
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    try:
        _feed(name, parser, text.encode())
    except expat.ExpatError as error:
        raise ToolError(f"{name} is not valid XML ({error}). It may have been cut short.") from None
    return builder.tree.close()


def number(name: str, element: Element, attribute: str) -> int:
    """A count, which is 0 when it is left out."""
    value = element.get(attribute, "").strip() or "0"
    if not re.fullmatch("[0-9]{1,15}", value):
        raise ToolError(f'{name} has {attribute}="{value[:20]}" in a <{element.tag}>, which is not a count.')
    return int(value)


def _joined(references: re.Match[str]) -> str:
    numbers = references[0].lower().replace("x", "0x").replace("&#", "").split(";")[:-1]
    return b"".join(int(n, 0).to_bytes(2) for n in numbers).decode("utf-16-be", "replace")


def _feed(name: str, parser: expat.XMLParserType, data: bytes) -> None:
    """Before version 2.6, expat reads an unfinished tag again with each piece, in quadratic time."""
    for at in range(0, len(data), MIB):
        parser.Parse(data[at : at + MIB], False)
        if 0 <= parser.CurrentByteIndex < at - _TAG_BYTES:
            raise ToolError(f"{name} has one tag or comment of over {size(_TAG_BYTES)}, too long to read.")
    parser.Parse(b"", True)


def _decoded(data: bytes) -> str:
    """An editor that saves a file in another encoding leaves its declaration as it was."""
    with suppress(UnicodeError):
        if b"\0" not in data[:4]:
            return data.decode("utf-8")
    if declared := _DECLARED.match(data[:1000]):
        with suppress(LookupError, UnicodeError):
            if not codecs.lookup(declared[1].decode()).name.startswith("utf"):
                return data.decode(declared[1].decode())
    return decode(data)[0]


class _Builder:
    def __init__(self, name: str) -> None:
        self.tree = TreeBuilder()
        self._name = name
        self._depth = 0
        self._unread = 0

    def doctype(self, _name: str, _system: str | None, _public: str | None, declares: bool) -> None:
        if declares:
            raise ToolError(f"{self._name} has a DOCTYPE that can declare entities, which is unsafe to read.")

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > _DEPTH:
            raise ToolError(f"{self._name} is nested over {_DEPTH} levels deep, so it is not a report.")
        tag = tag.rpartition(":")[2]
        if self._unread or (tag in _UNREAD and self._depth > 1):
            self._unread += 1
        else:
            self.tree.start(tag, attributes)

    def end(self, tag: str) -> None:
        self._depth -= 1
        if self._unread:
            self._unread -= 1
        else:
            self.tree.end(tag.rpartition(":")[2])

    def data(self, text: str) -> None:
        if not self._unread:
            self.tree.data(text)
