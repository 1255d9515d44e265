"""Finds syntax faults with tree-sitter. Only workers import this.

Every grammar lags behind its language, and rejects some valid code. So its word counts only where brackets
or quotes do not pair up either, which no new syntax brings about.
"""

from collections.abc import Iterator

from tree_sitter import Node

from handyman.features.code.languages import language_of
from handyman.features.code.parsing import tree_of
from handyman.text.lines import indentation

_QUOTES = ('"', "'", "`")
_CLOSERS = {"(": ")", "[": "]", "{": "}"} | {quote: quote for quote in _QUOTES}
_MARKS = {mark: mark for pair in _CLOSERS.items() for mark in pair} | {"${": "{", "{|": "{", "|}": "}"}


def tree_fault(path: str, text: str) -> tuple[int, str] | None:
    language = language_of(path)
    assert language
    # Flow's types make another language of a JavaScript file.
    root = None if "@flow" in text else tree_of(language, text.encode() + b"\n")
    if root is None or not root.has_error:
        return None
    lines = text.split("\n")
    # In Rust, an apostrophe also starts a lifetime.
    tokens = (token for token in _tokens(root) if token.type != "'" or language.name != "Rust")
    if not (token := _unpaired(tokens, lines)):
        return None
    # A parser that has lost track misreads tokens, so a plain count has to agree.
    mark = _MARKS[token.type]
    if mark in _QUOTES:
        unescaped = lines[_row(token)].replace("\\\\", "").replace(f"\\{mark}", "")
        return (_row(token) + 1, f"the quote {mark} was never closed") if unescaped.count(mark) % 2 else None
    if all(text.count(opener) == text.count(closer) for opener, closer in _CLOSERS.items()):
        return None
    return _row(token) + 1, f"'{mark}' " + ("was never closed" if mark in _CLOSERS else "closes nothing")


def _unpaired(tokens: Iterator[Node], lines: list[str]) -> Node | None:
    opened: list[Node] = []
    # An opener that lacks its closer takes another's, so the one that is left over is not the one to mend.
    suspects: dict[str, Node] = {}
    for token in tokens:
        mark = _MARKS[token.type]
        if opened and mark == _CLOSERS[_MARKS[opened[-1].type]]:
            if _is_mismatch(opener := opened.pop(), token, lines):
                suspects.setdefault(opener.type, opener)
        elif opened and opened[-1].type in ('"', "'") and token.type != "${":
            break
        elif mark in _CLOSERS:
            opened.append(token)
        elif any(mark == _CLOSERS[_MARKS[opener.type]] for opener in opened):
            break
        else:
            return token
    return suspects.get(opened[-1].type, opened[-1]) if opened else None


def _is_mismatch(opener: Node, closer: Node, lines: list[str]) -> bool:
    """True if a quote ends on another line, or a bracket further left than its statement starts."""
    if opener.type in ('"', "'"):
        return _row(opener) != _row(closer)
    statement = (opener.parent and opener.parent.parent) or opener
    margin, *starts = (len(indentation(lines[_row(node)])) for node in (closer, opener, statement))
    return margin < min(starts)


def _row(node: Node) -> int:
    return node.start_point[0]


def _tokens(root: Node) -> Iterator[Node]:
    """Yield the brackets and quotes that are really in the text."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.type in _MARKS and not node.is_missing:
            yield node
        waiting += reversed(node.children)
