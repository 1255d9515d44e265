"""Removes the one line that a model names by some of its words."""

import re

from handyman.errors import ToolError
from handyman.text.lines import numbered, to_lf
from handyman.text.wording import shorten
from handyman.workspace.edits.line_runs import MOST_LINES, has_too_many_lines
from handyman.workspace.edits.operations import MissError, Span, splice
from handyman.workspace.edits.pasted import split_number
from handyman.workspace.edits.similar import nearest_lines

_SHOWN = 8


def remove_line(text: str, words: str) -> tuple[str, str]:
    """Return the text without the line, and that line with its number. What could mean two is refused."""
    words = words.strip()
    if not words or "\n" in words:
        raise ToolError("Nothing was changed. Give words of one line as text, in one call for each line.")
    if has_too_many_lines(text):
        raise ToolError(f"Nothing was changed: the file has over {MOST_LINES} lines. A command can do it.")
    plain = to_lf(text)
    lines = plain.split("\n")
    found = _matching(lines, words)
    rows = [numbered(index + 1, shorten(lines[index], 200)) for index in found[:_SHOWN]]
    if not found:
        raise MissError("No line has that text, so nothing was changed.", nearest_lines(lines, [words]))
    if len(found) > 1:
        raise ToolError(
            f"{len(found)} lines have that text, so nothing was changed:\n" + "\n".join(rows) + "\n"
            "Call again with one of these lines, and its number, as text."
        )
    start = sum(map(len, lines[: found[0]])) + found[0]
    return splice(text, [Span(start, min(len(plain), start + len(lines[found[0]]) + 1), "")]), rows[0]


def with_its_line_break(text: str, old: str) -> str:
    """Return `old` with its margin and line break if it occurs once, as a whole line, or else as it is."""
    whole = re.search(rf"(?m)^[ \t]*{re.escape(old)}\n", to_lf(text)) if text.count(old) == 1 else None
    return whole[0] if whole and "\n" not in old else old


def _matching(lines: list[str], words: str) -> list[int]:
    """Return the indexes of the lines that are the text, or else of those that have all its words."""
    number, rest = split_number(words, "1|")
    if number and rest.strip() and [rest.strip()] == [line.strip() for line in lines[number - 1 : number]]:
        return [number - 1]
    equal = [index for index, line in enumerate(lines) if line.strip() == words]
    wanted = _words(words)
    # A bare number is more likely a line's number than its text.
    if equal or not wanted or words.isdecimal():
        return equal
    return [index for index, line in enumerate(lines) if wanted <= _words(line)]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+[+#]*", text.casefold()))
