"""Reads a unified diff, however it is wrapped.

Invariant: no line that could be a change is dropped. What is not understood is kept as context, so that
its hunk fits nowhere and the patch is refused.
"""

import re
from dataclasses import dataclass, field, replace

from handyman.advice import advice
from handyman.errors import ToolError
from handyman.text.lines import indentation
from handyman.text.wording import shorten
from handyman.workspace.edits.line_runs import MOST_LINES, has_too_many_lines
from handyman.workspace.edits.pasted import is_fence

_NUMBER = r"([0-9]{1,12})(?:,([0-9]{1,12}))?"
_NUMBERED = re.compile(rf"@@ *-{_NUMBER} +\+{_NUMBER}")
_NAMED = re.compile(r"\*\*\* (Update|Add) File: *(.*)")
_NOISE = re.compile(r"diff -|Index: |\*\*\* (?:Begin Patch|End Patch|End of File)")
_NOT_TEXT = re.compile(
    r"GIT binary patch|Binary files .* differ|(?:rename|copy) from |\*\*\* (?:Delete File|Move to):"
)
_GENERATED = re.compile(r"index [0-9a-f]+\.\.|\+\+\+ .*\t[0-9]{4}-")
_SEARCH_BLOCK = re.compile(r"^<{5,9} ?SEARCH\s*$", re.MULTILINE)
_PLAIN_DIFF = re.compile(r"^[0-9,]{1,25}[acd][0-9,]{1,25}\r?\n[<>]", re.MULTILINE)
_NOTHING = "/dev/null"
_FORMAT = "Start each line with a space (unchanged), - (old) or + (new)."


@dataclass(frozen=True)
class Line:
    sign: str
    """The mark `-`, `+` or a space. It is empty for a line that came without one."""
    text: str
    ending: str | None = None
    """The line ending, if the patch spells it out. It is empty for "No newline at end of file"."""
    number: int | None = None
    """A pasted line number that was taken off the text."""

    @property
    def changed(self) -> bool:
        return self.sign in ("+", "-")


@dataclass(frozen=True)
class Hunk:
    lines: tuple[Line, ...]
    starts: tuple[int, int] | None = None
    """The number of lines before the hunk in the old and the new file, if the header says."""
    counted: bool = False
    """True if the header's counts are right, as they are when a program wrote it."""
    growth: int | None = None
    """The number of lines by which the header says that the file grows."""
    heading: str = ""
    """The header's text after its numbers, which starts a line above the hunk, such as its function's."""

    def side(self, sign: str) -> list[Line]:
        """Return the lines of the old (`-`) or the new (`+`) file."""
        return [line for line in self.lines if line.sign == sign or not line.changed]

    def texts(self, sign: str) -> list[str]:
        return [line.text for line in self.side(sign)]

    @property
    def grows_as_said(self) -> bool:
        return self.growth in (None, len(self.side("+")) - len(self.side("-")))

    def reversed(self) -> "Hunk":
        signs = {"+": "-", "-": "+"}
        lines = tuple(replace(line, sign=signs.get(line.sign, line.sign)) for line in self.lines)
        starts = self.starts and (self.starts[1], self.starts[0])
        return Hunk(lines, starts, self.counted, self.growth and -self.growth)


@dataclass
class Patch:
    hunks: list[Hunk] = field(default_factory=list)
    creates: bool = False
    deletes: bool = False
    generated: bool = False
    """True if git or diff wrote it, so that all of it is meant as it stands."""

    def reversed(self) -> "Patch":
        return Patch([hunk.reversed() for hunk in self.hunks], self.deletes, self.creates, self.generated)


def parse(text: str) -> Patch:
    if has_too_many_lines(text):
        raise ToolError(f"A patch of over {MOST_LINES} lines is not applied. Nothing was changed.")
    rows = _unwrapped(_rows(text))
    if not any(row.startswith("@@") for row in rows):
        _refuse_other_formats(text)
    # In a real diff of a CRLF file, the CRs are content, and a line without one has none.
    spelled = any(row.endswith("\r") for row in rows)
    patch, names, at = Patch(), set(), _first_row(rows)
    patch.generated = any(map(_GENERATED.match, rows))
    while at < len(rows):
        if header := _file_header(rows, at):
            old, new, length = header
            patch.creates |= old == _NOTHING
            patch.deletes |= new == _NOTHING
            names.add(re.sub(r"^[ab]/", "", old if new == _NOTHING else new))
            at += length
        elif _NOISE.match(rows[at]):
            at += 1
        else:
            hunk, at = _hunk(rows, at, spelled)
            # Talk, and a header's further rows such as git's `index`, come out as a hunk without changes.
            if any(line.changed for line in hunk.lines):
                patch.hunks.append(hunk)
    if special := next(filter(_NOT_TEXT.match, rows), None):
        raise ToolError(f"A patch can only change a file's text, but this one says: {shorten(special)}")
    if len(names) > 1:
        several = shorten(", ".join(sorted(names)), 200)
        raise ToolError(f"The patch changes several files ({several}). Send one patch for each.")
    if not patch.hunks and re.search(r"\\n[-+]", text):
        raise ToolError("The patch holds a literal \\n between its lines: send real line breaks.")
    if not patch.hunks:
        raise ToolError(f"The patch has no changed lines. {_FORMAT}")
    return patch


def _refuse_other_formats(text: str) -> None:
    if _SEARCH_BLOCK.search(text):
        how = advice("send its two parts to replace_in_file.", f"send a unified one. {_FORMAT}")
        raise ToolError(f"This is a SEARCH/REPLACE block, not a diff:{how}")
    if _PLAIN_DIFF.search(text):
        raise ToolError(f"This diff has < and > lines, but a unified one is needed. {_FORMAT}")


def _rows(text: str) -> list[str]:
    rows = text.removeprefix("\ufeff").removesuffix("\n").split("\n")
    # The patch as a whole may have been saved with CRLF.
    marks = [row for row in rows[:-1] if row.startswith("@@")] or rows[:-1]
    if marks and all(row.endswith("\r") for row in marks):
        rows = [row.removesuffix("\r") for row in rows]
    # It may also be indented as a whole, as in a Markdown list.
    if not any(row.startswith(("@@", "+", "-")) for row in rows):
        margin = next((indentation(row) for row in rows if row.lstrip().startswith("@@")), "")
        rows = [row.removeprefix(margin) for row in rows]
    return rows


def _unwrapped(rows: list[str]) -> list[str]:
    """Remove code fences, and the talk around them."""
    fences = [at for at, row in enumerate(rows) if is_fence(row)]
    if not fences:
        return rows
    blocks = [rows[start + 1 : end] for start, end in zip(fences, [*fences[1:], len(rows)], strict=True)]
    talk = [*rows[: fences[0]], *(row for block in blocks[1::2] for row in block)]
    # The talk must hold no line of a diff. A list item, with one space after its dash, is not taken for one.
    if not any(re.match(r"@@|\+|-[^ -]|-  ", row) for row in talk):
        inside = blocks[::2]
        if len(inside) == 1:
            return inside[0]
        if all(map(_is_diff, (rows[at] for at in fences[::2]), inside)):
            return [row for block in inside for row in ("@@", *block)]
    # The fences may be the file's own, so only those that open and close the whole text go.
    filled = [at for at, row in enumerate(rows) if row.strip()]
    start = fences[0] + 1 if fences[0] == filled[0] else 0
    end = fences[-1] if fences[-1] == filled[-1] else len(rows)
    return rows[start:end]


def _is_diff(fence: str, block: list[str]) -> bool:
    """True if a fenced block is a diff. One with only `-` lines may be a list, unless its fence says diff."""
    if block and _starts_part(block, 0):
        return True
    marks = ("+", "-") if fence.rstrip().endswith(("diff", "patch")) else ("+",)
    return any(row.startswith(marks) for row in block)


def _first_row(rows: list[str]) -> int:
    """Return the index of the first header, or 0 if the talk before it may hold a hunk without one."""
    first = next((at for at in range(len(rows)) if _starts_part(rows, at)), 0)
    from_git = bool(rows) and rows[first].startswith("diff --git")
    return first if from_git or not any(row.startswith(("+", "-")) for row in rows[:first]) else 0


def _starts_part(rows: list[str], at: int) -> bool:
    return rows[at].startswith("@@") or bool(_NOISE.match(rows[at]) or _file_header(rows, at))


def _file_header(rows: list[str], at: int) -> tuple[str, str, int] | None:
    """Return the old name, the new name and the number of rows, if a file's header starts at `at`."""
    if named := _NAMED.match(rows[at]):
        return _NOTHING if named[1] == "Add" else named[2].strip(), named[2].strip(), 1
    if rows[at].startswith("--- ") and at + 1 < len(rows) and rows[at + 1].startswith("+++ "):
        old, new = (row[4:].partition("\t")[0].strip() for row in rows[at : at + 2])
        return old, new, 2
    return None


def _hunk(rows: list[str], at: int, spelled: bool) -> tuple[Hunk, int]:
    """Parse the hunk at row `at`, with or without a header. Return it and the index of the next part."""
    header = _NUMBERED.match(rows[at])
    first = at + rows[at].startswith("@@")
    heading = _heading(rows[at]) if first > at else ""
    starts = growth = None
    if header:
        old, old_count, new, new_count = map(int, header.groups("1"))
        starts, growth = (old - bool(old_count), new - bool(new_count)), new_count - old_count
        # Only the counts can tell the changed lines `--- a` and `+++ b` from a file's header.
        if end := _counted_end(rows, first, old_count, new_count):
            return Hunk(_lines(rows[first:end], spelled), starts, True, growth, heading), _next_part(
                rows, end
            )
    end = following = _next_part(rows, max(first, at + 1))
    while end > first and not rows[end - 1]:
        end -= 1
    while first < end and not rows[first] and not starts:
        first += 1
    return Hunk(_lines(rows[first:end], spelled), starts, False, growth, heading), following


def _heading(header: str) -> str:
    """Return the `def f():` of `@@ -1 +1 @@ def f():`, `@@ def f():` or `@@ def f(): @@`."""
    inside, _, after = header[2:].partition("@@")
    return after.strip() or ("" if inside.strip().startswith(("-", ".")) else inside.strip())


def _next_part(rows: list[str], at: int) -> int:
    return next((row for row in range(at, len(rows)) if _starts_part(rows, row)), len(rows))


def _counted_end(rows: list[str], at: int, old: int, new: int) -> int | None:
    """Return the row at which the counts end the hunk, or None if they are wrong."""
    while at < len(rows) and (old > 0 or new > 0 or rows[at].startswith("\\ ")):
        sign = rows[at][:1] or " "
        if sign not in " +-\\":
            return None
        old, new, at = old - (sign in " -"), new - (sign in " +"), at + 1
    rest = rows[at : _next_part(rows, at)]
    # `git format-patch` ends with "-- " and its version.
    signature = len(rest) > 1 and rest[0] == "-- " and rest[1][:1].isdigit()
    if old or new or (not signature and any(row.startswith(("+", "-", " ")) for row in rest)):
        return None
    return at


def _lines(rows: list[str], spelled: bool) -> tuple[Line, ...]:
    lines: list[Line] = []
    for number, row in enumerate(rows):
        if row.startswith("\\ "):
            continue
        sign = row[0] if row.startswith((" ", "+", "-")) else ""
        text = row[len(sign) :]
        if number + 1 < len(rows) and rows[number + 1].startswith("\\ "):
            lines.append(Line(sign, text, ""))
        elif spelled:
            lines.append(Line(sign, text.removesuffix("\r"), "\r\n" if text.endswith("\r") else "\n"))
        else:
            lines.append(Line(sign, text))
    return tuple(lines)
