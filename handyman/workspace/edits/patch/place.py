"""Finds where each hunk belongs.

Context decides. Line numbers only choose among places that fit equally well, and only when they agree
with the file for every hunk of the patch. Failing that, a hunk's heading may choose.
"""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from handyman import limits
from handyman.errors import ToolError
from handyman.text.clip import fitting
from handyman.text.wording import shorten
from handyman.workspace.edits.blocks import width
from handyman.workspace.edits.line_runs import LISTED, Runs, listed
from handyman.workspace.edits.patch.parse import Hunk
from handyman.workspace.edits.patch.slips import parts, readings, respaced
from handyman.workspace.edits.similar import difference, nearest_lines

_AS_IS: Callable[[str], str] = str


@dataclass(frozen=True)
class Placed:
    hunk: Hunk
    at: int
    loose: bool = False
    """True if the hunk's indentation differs from the file's."""

    @property
    def end(self) -> int:
        return self.at + len(self.hunk.side("-"))


def place(lines: Sequence[str], hunks: Sequence[Hunk]) -> list[Placed]:
    if all(hunk.starts and _fits(lines, hunk, hunk.starts[0]) for hunk in hunks) and _in_step(hunks, lines):
        return [Placed(hunk, hunk.starts[0]) for hunk in hunks if hunk.starts]
    runs = Runs(lines)
    options = []
    deadline = time.monotonic() + limits.SEARCH_SECONDS
    for number, hunk in enumerate(hunks, 1):
        _check_time(deadline, hunks)
        name = f"Hunk {number} of {len(hunks)}" if len(hunks) > 1 else "The hunk"
        if found := _places(runs, hunk):
            options.append((name, found))
        elif pieces := _across_gaps(runs, hunk):
            options += [(name, [piece]) for piece in pieces]
        else:
            raise _misfit(runs, hunk, name)
    # If all are off by one amount, the file has only gained or lost lines above them.
    shifts = [{p.at - p.hunk.starts[0] for p in found if p.hunk.starts} for _, found in options]
    shared = set.intersection(*shifts)
    if len(shared) == 1 and any(len(found) == 1 for _, found in options):
        return [
            p for _, found in options for p in found if p.hunk.starts and p.at - p.hunk.starts[0] in shared
        ]
    placed = []
    for name, found in options:
        _check_time(deadline, hunks)
        placed.append(_chosen(lines, name, found))
    return placed


def _check_time(deadline: float, hunks: Sequence[Hunk]) -> None:
    """Refuse after the deadline: each hunk is looked for in the whole file, which is locked meanwhile."""
    if time.monotonic() >= deadline:
        raise ToolError(f"Placing {len(hunks)} hunks took too long, so nothing was changed. Send fewer.")


def _chosen(lines: Sequence[str], name: str, found: Sequence[Placed]) -> Placed:
    """Return the only place, or the only one in the block that the hunk's heading names."""
    if len(found) == 1:
        return found[0]
    hunk = found[0].hunk
    block = _block(lines, hunk.heading)
    lead, first = next((index, line) for index, line in enumerate(hunk.lines) if line.changed)
    # The change starts at the first removed line, or at the one that new lines follow.
    changed = max(0, lead - (first.sign == "+"))
    inside = [p for p in found if p.at in block and p.at + changed in block]
    numbered = [p for p in found if hunk.starts and p.at == hunk.starts[0]]
    if len(inside) == 1 and numbered in ([], inside) and len(found) <= LISTED:
        return inside[0]
    raise ToolError(
        f"{name} matches {listed([p.at for p in found])}, so nothing was changed. "
        f"Add unchanged lines around it to make it unique.\n{_shown(hunk)}"
    )


def _block(lines: Sequence[str], heading: str) -> range:
    """Return the one line that starts with `heading`, and the lines that are indented under it."""
    head = re.compile(rf"\s*{re.escape(heading[:200])}(?!\B\w)")
    heads = [index for index, line in enumerate(lines) if head.match(line)] if heading else []
    if len(heads) != 1:
        return range(0)
    depth = width(lines[heads[0]])
    # A brace on a line of its own, or the end of a long signature, still belongs to the head.
    ends = (
        index
        for index in range(heads[0] + 1, len(lines))
        if width(lines[index]) <= depth and lines[index].strip()[:1] not in ("", "{", ")")
    )
    return range(heads[0], next(ends, len(lines)))


def _fits(lines: Sequence[str], hunk: Hunk, at: int) -> bool:
    old = hunk.texts("-")
    has_bare_blank = any(not line.sign for line in hunk.lines) and not hunk.grows_as_said
    return not has_bare_blank and 0 <= at <= len(lines) and lines[at : at + len(old)] == old


def _in_step(hunks: Sequence[Hunk], lines: Sequence[str]) -> bool:
    """True unless a hunk without old lines, which fits anywhere, has line numbers that do not add up."""
    text = "\n".join(lines) if any(hunk.heading and not hunk.side("-") for hunk in hunks) else ""
    growth = 0
    for hunk in hunks:
        adds_up = hunk.counted and hunk.starts and hunk.starts[1] - hunk.starts[0] == growth
        if lines and not hunk.side("-") and (not adds_up or _is_above_its_heading(text, hunk)):
            return False
        growth += len(hunk.side("+")) - len(hunk.side("-"))
    return True


def _is_above_its_heading(text: str, hunk: Hunk) -> bool:
    at = text.find(hunk.heading) if hunk.heading else -1
    return at >= 0 and hunk.starts is not None and text.count("\n", 0, at) >= hunk.starts[0]


def _places(runs: Runs, hunk: Hunk) -> list[Placed]:
    """Return the places where some reading of the hunk fits, by the strictest comparison that finds any."""
    if not hunk.side("-"):
        return [] if runs.lines else [Placed(hunk, 0)]
    possible = sorted(dict.fromkeys(readings(hunk)), key=lambda reading: not reading.grows_as_said)
    for compared in (_AS_IS, str.rstrip, str.strip):
        for reading in possible:
            old = reading.side("-")
            # A pasted line number must be that of its line, or it may have been data.
            named = next((x.number - 1 - i for i, x in enumerate(old) if x.number is not None), None)
            if found := runs.find(reading.texts("-"), compared, named):
                last = len(runs.lines) - len(old)
                found = [last] if old[-1].ending == "" and last in found else found
                return [Placed(reading, at, loose=compared is str.strip) for at in found]
    return []


def _across_gaps(runs: Runs, hunk: Hunk) -> list[Placed]:
    """Place the parts of a hunk that fits nowhere as it stands, if each fits one place, in their order."""
    if _seems_applied(runs, hunk):
        return []
    pieces = parts(hunk) or list(filter(None, [respaced(hunk, runs.lines)]))
    if len(pieces) > LISTED or not all(piece.side("-") for piece in pieces):
        return []
    options = [_places(runs, piece) for piece in pieces]
    if any(len(found) != 1 for found in options):
        return []
    placed = [found[0] for found in options]
    return placed if all(a.end <= b.at for a, b in pairwise(placed)) else []


def _seems_applied(runs: Runs, hunk: Hunk) -> bool:
    adds = any(line.sign == "+" and line.text.strip() for line in hunk.lines)
    return adds and bool(runs.find(hunk.texts("+"), _AS_IS))


def _misfit(runs: Runs, hunk: Hunk, name: str) -> ToolError:
    old = hunk.texts("-")
    if not old:
        return ToolError(
            f"{name} has no unchanged lines to place it by, so nothing was changed. "
            f"Add a few.\n{_shown(hunk)}"
        )
    if _seems_applied(runs, hunk):
        cause = " It seems to be applied already."
    else:
        cause = difference(runs.lines, "\n".join(old), "It")
    return ToolError(
        f"{name} does not match the file, so nothing was changed.{cause}"
        + f"\n{_shown(hunk)}\n{nearest_lines(runs.lines, old).lstrip(' ')}".rstrip("\n")
    )


def _shown(hunk: Hunk) -> str:
    rows = fitting((line.sign + shorten(line.text, 200) for line in hunk.lines), 1200)
    return "\n".join(rows if len(rows) == len(hunk.lines) else [*rows, "…"])
