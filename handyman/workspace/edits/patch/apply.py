"""Applies a patch to a text.

Invariant: a line that the patch does not remove keeps its bytes, whatever the context said of it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from handyman.advice import advice
from handyman.errors import ToolError
from handyman.text.lines import to_lf, uses_cr
from handyman.workspace.edits.blocks import indent_unit
from handyman.workspace.edits.line_runs import MOST_LINES, Runs, has_too_many_lines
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
        _refuse_repeats(lines, placed)
    # A real diff shows every CR. A model may copy its headers, but leaves out the CRs of quoted lines.
    quoted = (row for p in placed for row in rows[p.at : p.end])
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


def _refuse_repeats(lines: Sequence[str], placed: Sequence[Placed]) -> None:
    """Refuse a hunk that only adds, and fits but should not: it is applied already, or a whole new file."""
    if repeat := next((p for p in placed if _is_there_already(lines, p)), None):
        raise ToolError(
            f"The new lines are there already, near line {repeat.at + 1}, so nothing was changed."
            + advice("To have them twice, use replace_in_file.")
        )
    if _is_new_version(lines, placed[0]):
        raise ToolError(
            "The patch would put a new version of the file above the present one, so nothing was changed."
            + advice(
                *(
                    f"To replace the whole file, use {tool}."
                    for tool in ("write_file", "write_workspace_file")
                )
            )
        )


def _is_there_already(lines: Sequence[str], placed: Placed) -> bool:
    hunk = placed.hunk
    added = [line.text for line in hunk.lines if line.sign == "+"]
    # Blank lines and brackets repeat all the time.
    if any(line.sign == "-" for line in hunk.lines) or not any(map(str.isalnum, "".join(added))):
        return False
    # New lines that lead the hunk would stand above its context.
    starts = (placed.at, placed.at - len(added)) if hunk.lines[0].sign == "+" else (placed.at,)
    return any(Runs(lines).find(hunk.texts("+"), str.rstrip, at) for at in starts)


def _is_new_version(lines: Sequence[str], placed: Placed) -> bool:
    """True if the hunk goes to the top, has no context, and holds most of the file's lines."""
    if placed.at or placed.hunk.side("-"):
        return False
    present = {line.strip() for line in lines} - {""}
    return 2 * len(present & {line.text.strip() for line in placed.hunk.lines}) > len(present)


def _changes(lines: Sequence[str], placed: Placed) -> Iterator[_Change]:
    """Yield each run of changed lines. Hunks may share context, since that is left alone."""
    start, old, new = placed.at, placed.hunk.texts("-"), placed.hunk.texts("+")
    if placed.loose:
        new = reindent(old, lines[start : placed.end], new, indent_unit(lines, start))
    texts = iter(new)
    for changed, group in groupby(placed.hunk.lines, lambda line: line.changed):
        run = Hunk(tuple(group))
        end = start + len(run.side("-"))
        fitted = [replace(line, text=next(texts)) for line in run.side("+")]
        if changed:
            yield _Change(start, end, fitted)
        start = end


def _ends_with_break(placed: Sequence[Placed], line_total: int, *, had_one: bool) -> bool:
    """True if the result ends with a line break. Only a "No newline" mark at the end changes that."""
    at_end = [p.hunk for p in placed if p.end == line_total]
    marked = {line.sign for hunk in at_end for line in hunk.lines if line.ending == ""}
    return "+" not in marked and (had_one or "-" in marked)
