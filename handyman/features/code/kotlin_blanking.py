"""Blanks out what is not code in a Kotlin file, and keeps every offset as it is."""

import re

_OPENER = re.compile(r"""//|/\*|\$*\"\"\"|\$*"|'(?:\\.[0-9a-fA-F]{0,4}|[^\\'\n])'|`[^`\n]+`|[{}]""")
_IN_COMMENT = re.compile(r"/\*|\*/")
_IN_STRING = re.compile(r'\\.|\$+\{|["\n]')
_IN_RAW_STRING = re.compile(r'\$+\{|"{3,}')
_NOT_BREAK = re.compile(r"[^\n]")


def mask(text: str) -> tuple[str, str]:
    """Return two views of the text, both with comments blanked out.

    In the second, strings are also covered with `"`, and names in backticks with `_`.
    """
    readable, code, position, at = [], [], 0, 0
    while found := _OPENER.search(text, at):
        start, at = found.start(), _end_of(text, found)
        if found[0] not in "{}":
            piece = text[start:at]
            is_comment = piece.startswith("/")
            cover = (
                _NOT_BREAK.sub(" ", piece) if is_comment else ("_" if piece[0] == "`" else '"') * len(piece)
            )
            readable += [text[position:start], cover if is_comment else piece]
            code += [text[position:start], cover]
            position = at
    return "".join([*readable, text[position:]]), "".join([*code, text[position:]])


def _end_of(text: str, opener: re.Match[str]) -> int:
    if opener[0] == "//":
        return _line_end(text, opener.end())
    if opener[0] == "/*":
        depth = 0
        for mark in _IN_COMMENT.finditer(text, opener.start()):
            depth += 1 if mark[0] == "/*" else -1
            if not depth:
                return mark.end()
        return len(text)
    return _string_end(text, opener) if opener[0].endswith('"') else opener.end()


def _line_end(text: str, at: int) -> int:
    end = text.find("\n", at)
    return len(text) if end < 0 else end


def _string_end(text: str, opener: re.Match[str]) -> int:
    inside = _IN_RAW_STRING if opener[0].endswith('"""') else _IN_STRING
    at = opener.end()
    while mark := inside.search(text, at):
        at = mark.end()
        if mark[0] == "\n":
            # A string that is never closed spoils only its own line.
            return mark.start()
        if mark[0][0] == '"':
            return at
        # In `$$"..."`, a template takes two dollars.
        if mark[0][0] == "$" and mark[0].count("$") >= opener[0].count("$"):
            end = _template_end(text, at)
            if end is None:
                return _line_end(text, at)
            at = end
    return len(text)


def _template_end(text: str, at: int) -> int | None:
    depth = 1
    while found := _OPENER.search(text, at):
        depth += {"{": 1, "}": -1}.get(found[0], 0)
        at = _end_of(text, found)
        if not depth:
            return at
    return None
