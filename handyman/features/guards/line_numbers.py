"""Tells the line numbers of a listing from numbers that are content: a list's, a table's or a mapping's."""

import re
from itertools import pairwise

from handyman.features.guards.file_kinds import syntax_of
from handyman.features.guards.rewrite import Rewrite

_NUMBERED = re.compile(r"( {0,8})L?([0-9]{1,9})( {0,2}[|│→]|[\t:.)]| |$)(.*)")
_SAMPLE_LINES = 2000
_BARS = ("|", "│", "→")

_Row = tuple[int, re.Match[str]]


def line_numbers(change: Rewrite) -> str:
    added = change.added[:_SAMPLE_LINES]
    rows = [(at, found) for at, line in added if (found := _NUMBERED.match(line))]
    steps = [int(second[2]) - int(first[2]) for (_, first), (_, second) in pairwise(rows)]
    # A model that adds or drops a line does not always number the rest again.
    if not rows or 2 * len(rows) < len(added) or 2 * steps.count(1) < len(steps):
        return ""
    at, first = rows[0]
    if (_are_copied(change, rows) or _are_listing(change, rows)) and not change.is_quoted(at):
        return f"has line numbers such as `{first[2]}{first[3]}`, which are not part of the file"
    return ""


def _are_copied(change: Rewrite, rows: list[_Row]) -> bool:
    """True if the file's own lines have come back behind their numbers."""
    if change.kind != "code" and rows[0][1][3] in (".", ")", " "):
        # The user may have asked for a numbered list.
        return False
    texts = [(int(found[2]), found[4].strip()) for _, found in rows if found[4].strip()]
    in_place = any(text == "".join(change.old_lines[number - 1 : number]).strip() for number, text in texts)
    return in_place and 2 * sum(text in change.known for _, text in texts) >= len(texts)


def _are_listing(change: Rewrite, rows: list[_Row]) -> bool:
    """True if the numbers cannot well be content, in a file of this kind."""
    at, first = rows[0]
    margin, mark = first[1], first[3][-1:]
    if change.kind == "table" or mark not in (*_BARS, "\t", ":") or _is_table(change, rows, mark):
        return False
    in_place = int(first[2]) == at + 1
    if mark in _BARS or (mark == "\t" and margin):
        return (in_place and (not margin or len(rows) > 1)) or 1 < len(rows) == len(
            change.added[:_SAMPLE_LINES]
        )
    if not in_place or len(rows) < 2 or (margin and at) or syntax_of(change.path) == "yaml":
        return False
    # No list numbers its blank lines.
    return change.kind == "code" or any(not row[4].strip() for _, row in rows[:-1])


def _is_table(change: Rewrite, rows: list[_Row], mark: str) -> bool:
    """True if the file had such rows, or they have a heading, or all have the same further columns."""
    if any((found := _NUMBERED.match(line)) and found[3].endswith(mark) for line in change.old_lines):
        return True
    if mark == ":" or syntax_of(change.path):
        return False
    at = rows[0][0]
    columns = {found[4].strip().count(mark) for _, found in rows}
    return (len(columns) == 1 and columns != {0}) or (at > 0 and mark in change.lines[at - 1].strip())
