"""Reads XML that anyone may have written.

Invariant: nothing is fetched and nothing expands. A DOCTYPE may name a DTD, as JaCoCo's does, which is
never loaded; one that declares entities or default attributes itself is refused.
"""

import re
from xml.etree.ElementTree import Element, TreeBuilder

from lxml import etree  # type: ignore[import-untyped]

from handyman.errors import ToolError
from handyman.limits import MIB
from handyman.text.encoding import decode_declared, printable
from handyman.text.wording import shorten, size

_DEPTH = 100
_TAG_BYTES = 8 * MIB
# These elements are the bulk of a large report, and nothing here needs them.
_UNREAD = {"system-out", "system-err", "line", "method"}
# An editor that saves a file in another encoding leaves "UTF-8" in its declaration, so that is not trusted.
_DECLARED = re.compile(rb"""\s*+<\?xml[^>]{0,100}?encoding\s*+=\s*+["'](?!(?i:utf))([\w.-]{1,30})["']""")
# Test runners copy colour codes into messages, though XML forbids them.
_FORBIDDEN = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    r"|&#(?:0*+(?:[1-8]|1[124-9]|2[0-9]|3[01])?|x0*+(?:[1-8bcef]|1[0-9a-f])?);",
    re.IGNORECASE,
)
# Some of Java's writers give an emoji as its two UTF-16 halves, which XML forbids too.
_HALVES = re.compile(r"(?:&#(?:5[5-7][0-9]{3}|xd[89a-f][0-9a-f]{2});)+", re.IGNORECASE)


def parse(name: str, source: bytes | str) -> Element:
    """Parse a report, forgiving the characters that test runners write although XML forbids them."""
    text = source if isinstance(source, str) else _decoded(source)
    text = _FORBIDDEN.sub("", printable(text)).lstrip("\ufeff \t\r\n")
    text = _HALVES.sub(_joined, text)
    if not text:
        raise ToolError(f"{name} is empty.")
    # Without huge_tree, a test's captured output may not be over 10 MB.
    parser = etree.XMLParser(
        target=_Builder(name, text),
        encoding="utf-8",
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        huge_tree=True,
    )
    try:
        root: Element = etree.fromstring(text.encode(), parser)
    except etree.XMLSyntaxError as error:
        problem = shorten(" ".join(error.msg.split()), 200)
        raise ToolError(f"{name} is not valid XML ({problem}). It may have been cut short.") from None
    return root


def number(name: str, element: Element, attribute: str) -> int:
    """Return an attribute as a count, which is 0 when the attribute is left out."""
    value = element.get(attribute, "").strip() or "0"
    if not re.fullmatch("[0-9]{1,15}", value):
        raise ToolError(f'{name} has {attribute}="{value[:20]}" in a <{element.tag}>, which is not a count.')
    return int(value)


def _joined(references: re.Match[str]) -> str:
    """Return the characters that a run of references to UTF-16 surrogates stands for."""
    numbers = references[0].lower().replace("x", "0x").replace("&#", "").split(";")[:-1]
    return b"".join(int(n, 0).to_bytes(2) for n in numbers).decode("utf-16-be", "replace")


def _decoded(data: bytes) -> str:
    match = _DECLARED.match(data[:1000])
    try:
        return decode_declared(data, match[1].decode() if match else "")
    except ToolError:
        # Java has names for encodings that Python does not know.
        return decode_declared(data, "")


class _Builder(TreeBuilder):
    """A parser target that builds the tree without namespaces and unread elements, and holds the limits."""

    def __init__(self, name: str, text: str) -> None:
        super().__init__()
        self._name = name
        self._text = text
        self._open: list[Element] = []

    def doctype(self, _name: str, _public: str | None, _system: str | None) -> None:
        # lxml calls this before it reads the declarations, and does not tell its target of them.
        if "<!ENTITY" in self._text or "<!ATTLIST" in self._text:
            raise ToolError(f"{self._name} has a DOCTYPE that can declare entities, which is unsafe to read.")

    def start(self, tag: str, attributes: dict[str, str]) -> Element:
        if len(self._open) >= _DEPTH:
            raise ToolError(f"{self._name} is nested over {_DEPTH} levels deep, so it is not a report.")
        if sum(map(len, attributes.values())) > _TAG_BYTES:
            raise ToolError(f"{self._name} has one tag of over {size(_TAG_BYTES)}, too long to read.")
        # While it resolves no entities, lxml gives each `&` in an attribute as a reference.
        unescaped = {key: value.replace("&#38;", "&") for key, value in attributes.items()}
        self._open.append(super().start(tag.rpartition("}")[2], unescaped))
        return self._open[-1]

    def end(self, _tag: str) -> Element:
        element = super().end(self._open.pop().tag)
        if element.tag in _UNREAD and self._open:
            del self._open[-1][-1]
        return element
