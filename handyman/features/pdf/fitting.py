"""Keeps wide content on the page. A browser would scroll; on paper it would be cut off."""

import re
from collections import Counter
from xml.etree.ElementTree import Element

# A word longer than this may break anywhere.
_WORD_IN_TEXT = 45
_WORD_IN_CELL = 24
# The text's width and a table's usual and smallest font size are in points. The first two follow print.css.
_WIDTH, _TABLE_SIZE, _SMALLEST = 476, 9.2, 6.0
# An average letter's width and a cell's padding are in ems.
_LETTER, _PADDING = 0.58, 1.4
# A row is tall if its longest cell's characters, times the number of its cells, exceed this.
_TALL_ROW = 2000
# Thai, Lao, Chinese and Japanese have no spaces between words, and wrap without our help.
_UNSPACED = "\u0e00-\u0eff\u2e80-\u9fff\uff00-\uffef"
_VERBATIM = ("pre", "head", "style", "{http://www.w3.org/2000/svg}svg")


def fit_to_page(root: Element) -> None:
    for table in root.iter("table"):
        _shrink(table)
    for row in root.iter("tr"):
        # Kept in one piece, a tall row would leave the page before it empty.
        if any(len("".join(cell.itertext())) * len(row) > _TALL_ROW for cell in row):
            row.set("style", f"break-inside: auto; {row.get('style', '')}")
    _break_long_words(root, _WORD_IN_TEXT)


def _shrink(table: Element) -> None:
    """Reduce a table's font size until the longest words of all its columns fit side by side."""
    longest: Counter[int] = Counter()
    for row in table.iter("tr"):
        for column, cell in enumerate(row):
            words = re.findall(rf"[^\s{_UNSPACED}]+", "".join(cell.itertext()))
            lengths = (len(word) if len(word) <= _WORD_IN_CELL else _WORD_IN_CELL // 2 for word in words)
            longest[column] = max(longest[column], 1, *lengths)
    size = _WIDTH / max(1, longest.total() * _LETTER + len(longest) * _PADDING)
    if size < _TABLE_SIZE:
        cramped = "table-layout: fixed; word-break: break-all; " if size < _SMALLEST else ""
        table.set("style", f"font-size: {max(size, _SMALLEST):.1f}pt; {cramped}{table.get('style', '')}")


def _break_long_words(element: Element, limit: int) -> None:
    if element.tag in _VERBATIM or not isinstance(element.tag, str):
        return
    limit = _WORD_IN_CELL if element.tag in ("td", "th") else limit
    element.text, children = _with_breaks(element.text, limit)
    for child in element:
        _break_long_words(child, limit)
        child.tail, spans = _with_breaks(child.tail, limit)
        children += [child, *spans]
    element[:] = children


def _with_breaks(text: str | None, limit: int) -> tuple[str, list[Element]]:
    """Return the text before the first long word, and a span for each long word with the text after it."""
    first, *rest = re.split(rf"([^\s{_UNSPACED}]{{{limit + 1},}})", text or "")
    spans = []
    for word, after in zip(rest[::2], rest[1::2], strict=True):
        span = Element("span", {"class": "long-word"})
        span.text, span.tail = word, after
        spans.append(span)
    return first, spans
