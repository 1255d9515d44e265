"""Applies a patch to a text.

Invariant: a line that the patch does not remove keeps its bytes, whatever the context said of it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from handyman.errors import ToolError
from handyman.text.lines import to_lf, uses_cr
from handyman.workspace.edits.blocks import indent_unit
from handyman.workspace.edits.line_runs import MOST_LINES, has_too_many_lines
from handyman.workspace.edits.patch.already_applied import refuse_repeats
from handyman.workspace.edits.patch.parse import Hunk, Line, Patch
from handyman.workspace.edits.patch.place import Placed, place
from handyman.workspace.edits.patch.slips import realigned
from handyman.workspace.edits.reindent import reindent


@dataclass(frozen=True)
class _Change:
    """A replacement for the lines `[start:end]`."""

    start: int
    end: int
    added: Sequence[Line]


def apply(text: str, patch: Patch, *, has_bom: bool = False) -> str:
    if has_too_many_lines(text):
        raise ToolError(f"A file of over {MOST_LINES} lines is not patched. Nothing was changed.")
    if uses_cr(text) and not any("\r" in line.text for hunk in patch.hunks for line in hunk.lines):
        return apply(to_lf(text), patch, has_bom=has_bom).replace("\n", "\r")
    rows = text.split("\n")
    unended = rows.pop()
    lines = [row.removesuffix("\r") for row in rows] + ([unended] if unended else [])
    endings = ["\r\n" if row.endswith("\r") else "\n" for row in rows]
    # A last line without a break needs one if lines are put after it.
    endings += endings[-1:] or ["\n"]

    placed = place(lines, [_without_bom(hunk) if has_bom else hunk for hunk in patch.hunks])
    if not patch.generated:
        placed = [
            p if p.loose else replace(p, hunk=realigned(p.hunk, indent_unit(lines, p.at))) for p in placed
        ]
        refuse_repeats(lines, placed)
    # A real diff shows every CR. A model may copy its headers, but leaves out the CRs of quoted lines.
    quoted = (
        rows[index] for p in placed for index in range(p.at, min(len(rows), p.at + len(p.hunk.side("-"))))
    )
    usual = "\n" if patch.generated and not any(row.endswith("\r") for row in quoted) else ""
    result: list[tuple[str, str]] = []
    position, previous = 0, None
    for change in sorted((c for p in placed for c in _changes(lines, p)), key=lambda c: (c.start, c.end)):
        if change.start < position or previous == (change.start, change.end):
            raise ToolError(
                f"Two hunks change line {change.start + 1}, so nothing was changed. Join them into one."
            )
        result += zip(lines[position : change.start], endings[position : change.start], strict=True)
        for offset, line in enumerate(change.added):
            neighbour = max(0, min(change.start + offset, change.end - 1))
            result.append((line.text, line.ending or usual or endings[neighbour]))
        position, previous = change.end, (change.start, change.end)
    result += zip(lines[position:], endings[position : len(lines)], strict=True)
    if result and not _ends_with_break(placed, len(lines), had_one=not unended):
        result[-1] = (result[-1][0], "")
    return "".join(line + ending for line, ending in result)


def _without_bom(hunk: Hunk) -> Hunk:
    """Remove the BOM that a diff shows in the first line, since a document's text does not hold it."""
    firsts = {id(line) for sign in "-+" for line in hunk.side(sign)[:1]}
    lines = (replace(x, text=x.text.removeprefix("\ufeff")) if id(x) in firsts else x for x in hunk.lines)
    return replace(hunk, lines=tuple(lines))


def _changes(lines: Sequence[str], placed: Placed) -> Iterator[_Change]:
    """Yield each run of changed lines. Hunks may share context, since that is left alone."""
    old, new = ([line.text for line in placed.hunk.side(sign)] for sign in "-+")
    if placed.loose:
        new = reindent(old, lines[placed.at : placed.at + len(old)], new, indent_unit(lines, placed.at))
    texts = iter(new)
    start = end = placed.at
    added: list[Line] = []
    for line in (*placed.hunk.lines, Line(" ", "")):
        if line.sign == "-":
            end += 1
        elif line.sign == "+":
            added.append(replace(line, text=next(texts)))
        else:
            if added or end > start:
                yield _Change(start, end, added)
            next(texts, None)
            start, end, added = end + 1, end + 1, []


def _ends_with_break(placed: Sequence[Placed], line_total: int, *, had_one: bool) -> bool:
    """True if the result ends with a line break. Only a "No newline" mark at the end changes that."""
    at_end = [p.hunk for p in placed if p.at + len(p.hunk.side("-")) == line_total]
    marked = {line.sign for hunk in at_end for line in hunk.lines if line.ending == ""}
    return "+" not in marked and (had_one or "-" in marked)
