"""Blanks out what is not code in Kotlin or Groovy, and keeps every offset as it is."""

from collections.abc import Mapping

import regex

Syntax = Mapping[str, regex.Pattern[str]]
"""A lexer's states, each with a regex for its tokens.

A group named after a state enters that state, and the group `end` leaves the present one. A string's
`${}` template is in the state `code`, so it can hold strings again.
"""

_CODE = r"(?P<end>\})|(?P<code>\{)|(?P<comment>/\*)|//.*"
KOTLIN_SYNTAX: Syntax = {
    "code": regex.compile(
        _CODE + r"""|(?P<raw>\${0,9}"{3})|(?P<string>\${0,9}")|'(?:\\.[0-9a-fA-F]{0,4}|[^\\'\n])'|`[^`\n]+`"""
    ),
    "comment": regex.compile(r"(?P<end>\*/)|(?P<comment>/\*)"),
    "string": regex.compile(r'(?P<end>"|(?=\n))|(?P<code>\${1,9}\{)|\\.'),
    "raw": regex.compile(r'(?P<end>"{3,})|(?P<code>\${1,9}\{)'),
}
_SLASHY_STRING = r"(?<=[~(=,]) ?/(?![/* ])(?:[^/\\\n]|\\.){1,200}+/"
GROOVY_SYNTAX: Syntax = {
    "code": regex.compile(
        _CODE + r"""|(?P<long>"{3})|(?P<string>")|(?P<long_plain>'{3})|(?P<plain>')|""" + _SLASHY_STRING
    ),
    "comment": regex.compile(r"(?P<end>\*/)"),
    "string": KOTLIN_SYNTAX["string"],
    "long": regex.compile(r'(?P<end>"{3,})|(?P<code>\$\{)|\\.'),
    "plain": regex.compile(r"(?P<end>'|(?=\n))|\\."),
    "long_plain": regex.compile(r"(?P<end>'{3})|\\."),
}


def mask(text: str, syntax: Syntax, *, recover: bool = False) -> tuple[str, str]:
    """Return two views of the text, both with comments blanked out.

    In the second, strings are also covered with `"`, and names in backticks with `_`. With `recover`, an
    unclosed template spoils only its own line. That can take quadratic time, so only workers ask for it.
    """
    readable, code, position, at = [], [], 0, 0
    while token := syntax["code"].search(text, at):
        at = token.end()
        if token[0] in ("{", "}"):
            continue
        if token.lastgroup:
            at = _end_of(token, syntax, recover)
        piece = text[token.start() : at]
        if piece.startswith(("//", "/*")):
            piece = cover = regex.sub(".", " ", piece)
        else:
            cover = ("_" if piece[0] == "`" else '"') * len(piece)
        readable += [text[position : token.start()], piece]
        code += [text[position : token.start()], cover]
        position = at
    return "".join([*readable, text[position:]]), "".join([*code, text[position:]])


def _end_of(opener: regex.Match[str], syntax: Syntax, recover: bool) -> int:
    """Return the offset after the comment or string that `opener` starts."""
    text, at, opened = opener.string, opener.end(), [opener]
    while opened and (token := syntax[str(opened[-1].lastgroup)].search(text, at)):
        at = token.end()
        # In Kotlin's `$$"..."`, a template takes two dollars.
        too_few_dollars = token[0].endswith("${") and token[0].count("$") < opened[-1][0].count("$")
        if token.lastgroup == "end":
            opened.pop()
        elif token.lastgroup and not too_few_dollars:
            opened.append(token)
    if recover and len(opened) > 1 and opened[1].lastgroup == "code":
        return (text + "\n").index("\n", opened[1].end())
    return len(text) if opened else at
