"""Finds the comments, strings and blocks of a Groovy or Kotlin build script, without running it."""

from collections.abc import Iterator
from dataclasses import dataclass

import regex

_IN_CODE = regex.compile(
    r"""//[^\n]*+|/\*|\"\"\"|'''|["'{}]|(?<=[~(=,])[ ]?/(?![/* ])(?:[^/\\\n]|\\.){1,200}+/"""
)
_IN_COMMENT = regex.compile(r"/\*|\*/")
_IN_STRING = regex.compile(r"""\\.|\$\{|"{3,}+|'''|["'\n]""")
_IN_RAW_STRING = regex.compile(r"""\$\{|"{3,}+""")
_NAME_AT_END = regex.compile(r"(?<![\w.])\w++(?=\s*+$)")
_NOT_NEWLINE = regex.compile(r"[^\n]")


@dataclass(frozen=True)
class Block:
    name: str
    start: int
    """The offset just after the opening brace."""
    end: int
    """The offset of the closing brace."""


class Script:
    """Three views of one text, in which an offset means the same place."""

    def __init__(self, text: str, *, kotlin: bool) -> None:
        self.text = text
        self.kotlin = kotlin
        spans = list(_Scanner(text, kotlin).spans())
        self.uncommented = _blanked(text, [(start, end) for start, end, comment in spans if comment])
        self.code = _blanked(text, [(start, end) for start, end, _ in spans])
        """The text with its comments and strings blanked out."""

    @property
    def balanced(self) -> bool:
        return self.code.count("{") == self.code.count("}")

    def blocks(self, name: str) -> list[Block]:
        """Return the top-level blocks that have this name."""
        found, depth, start = [], 0, 0
        for brace in regex.finditer("[{}]", self.code):
            depth += 1 if brace[0] == "{" else -1
            if brace[0] == "{" and depth == 1:
                start = brace.end()
            elif brace[0] == "}" and depth == 0:
                before = _NAME_AT_END.search(self.code[max(0, start - 100) : max(0, start - 1)])
                if before and before[0] == name:
                    found.append(Block(name, start, brace.start()))
        return found


class _Scanner:
    def __init__(self, text: str, kotlin: bool) -> None:
        self._text = text
        self._kotlin = kotlin

    def spans(self) -> Iterator[tuple[int, int, bool]]:
        """Yield the start and end of each comment and string, and whether it is a comment."""
        at = 0
        while token := _IN_CODE.search(self._text, at):
            at = token.end()
            if token[0] == "/*":
                at = self._comment_end(at)
            elif token[0][0] in "\"'":
                at = self._string_end(at, token[0])
            # What is left is a line comment, or one of Groovy's /patterns/.
            if token[0] not in "{}":
                yield token.start(), at, token[0].startswith(("//", "/*"))

    def _comment_end(self, at: int) -> int:
        depth = 1
        for mark in _IN_COMMENT.finditer(self._text, at):
            if mark[0] == "*/":
                depth -= 1
            elif self._kotlin:  # Groovy's comments do not nest.
                depth += 1
            if not depth:
                return mark.end()
        return len(self._text)

    def _string_end(self, at: int, quote: str) -> int:
        """Return the offset after a string. A `${}` template in it holds code, which can hold strings."""
        opened = [quote]
        while opened:
            inner = opened[-1]
            raw = self._kotlin and inner == '"""'
            marks = _IN_CODE if inner == "{" else _IN_RAW_STRING if raw else _IN_STRING
            token = marks.search(self._text, at)
            if token is None:
                return len(self._text)
            at, mark = token.end(), token[0]
            if inner == "{":
                if mark == "}":
                    opened.pop()
                elif mark[0] in "{\"'":
                    opened.append(mark)
            elif mark == "${" and inner[0] == '"':
                opened.append("{")
            elif mark.startswith(inner) or (mark == "\n" and len(inner) == 1):
                at = token.start() + 1 if len(inner) == 1 else at
                opened.pop()
        return at


def _blanked(text: str, spans: list[tuple[int, int]]) -> str:
    parts, at = [], 0
    for start, end in spans:
        parts += [text[at:start], _NOT_NEWLINE.sub(" ", text[start:end])]
        at = end
    return "".join([*parts, text[at:]])
