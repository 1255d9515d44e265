"""Replaces, inserts and appends text, as pure functions.

Invariants: nothing outside the edited span changes, and inside it a line that stays keeps its ending.
New lines end as their neighbours do. What could mean two places is refused.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice

from rapidfuzz.distance import Postfix, Prefix

from handyman import limits
from handyman.advice import advice
from handyman.errors import ToolError
from handyman.text.lines import ending_at, ending_counts, to_lf, uses_cr, with_ending
from handyman.text.wording import size
from handyman.workspace.edits.blocks import indent_unit
from handyman.workspace.edits.diff import sections
from handyman.workspace.edits.line_runs import (
    LISTED,
    MOST_LINES,
    Runs,
    has_too_many_lines,
    listed,
    occurrences,
)
from handyman.workspace.edits.margin import with_margin
from handyman.workspace.edits.pasted import are_keys, first_number, without_fence, without_numbers
from handyman.workspace.edits.reindent import reindent
from handyman.workspace.edits.similar import difference, nearest_lines

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_INSIDE_WORD = re.compile(r"(?<=\w)\w|(?<=[0-9])\.[0-9]|(?<=[0-9]\.)[0-9]")
_COMPARED_LINES = 5000
_FITTED = "old_text had no exact match, so new_text was fitted to the file's lines and indentation."
_BREAK_KEPT = "new_text lacked old_text's final line break, which was kept."


@dataclass(frozen=True)
class Span:
    """A replacement for `[start:end]`, whose offsets are those of the text with LF line endings."""

    start: int
    end: int
    new: str
    note: str = ""


@dataclass(frozen=True)
class Replaced:
    text: str
    count: int
    notes: list[str]
    """Sentences that tell the model what was adjusted, and what it cannot see in a diff."""


class MissError(ToolError):
    """The old text is not in the file. `nearest` is a sentence with the lines most like it, or nothing."""

    def __init__(self, cause: str, nearest: str = "") -> None:
        super().__init__(cause + nearest)
        self.cause, self.nearest = cause, nearest


class AmbiguousError(ToolError):
    """The old text is in several places, whose lines have these indexes."""

    def __init__(self, indexes: Sequence[int], *, exact: bool) -> None:
        self.cause = f"old_text matches {listed(indexes)}, so nothing was changed."
        self.indexes, self.exact = indexes, exact
        otherwise = ", or set replace_all=true" if exact else "; replace_all takes only exact matches"
        super().__init__(f"{self.cause} Add nearby lines to make it unique{otherwise}.")


def replace(text: str, old: str, new: str, *, every: bool = False, words_first: bool = False) -> Replaced:
    """Replace the one match of `old`, or with `every` all exact ones. Without any, try a near match.

    With `words_first`, a match inside a longer word or number counts only if there is no other.
    """
    if not old:
        raise ToolError(
            "old_text is empty."
            + advice(
                "To add text, use append_to_file or insert_after_marker.",
                "To add text, use append_to_file.",
                "To add text, give a line as old_text, and that line with the text as new_text.",
            )
        )
    if "\r" in old and old in text:
        # The model knows of the line endings, and may be changing them.
        matches = len(_chosen(text, old, new, every))
        result = text.replace(old, new)
        return Replaced(result, matches, _changed_endings(text, result))
    if "\r" in old:
        old, new = to_lf(old), to_lf(new)
    plain = to_lf(text)
    exact = old in plain
    spans = (
        _exact_spans(plain, old, new, every, words_first) if exact else [_near_span(plain, old, to_lf(new))]
    )
    passed_over = exact and words_first and plain.count(old) > len(spans)
    del plain  # For a CRLF file this is a whole copy, and `splice` makes its own.
    result = splice(text, spans)
    if result == text and not exact and old != new:
        raise ToolError(
            "old_text has no exact match, and fitted to the file, new_text is what is there already. "
            "Nothing was changed. To change only blanks, copy old_text exactly."
        )
    notes = [*dict.fromkeys(span.note for span in spans if span.note)] if exact else [_FITTED]
    notes += ["Where old_text is only part of a longer word or number, it was left."] if passed_over else []
    return Replaced(result, len(spans), notes + (_changed_endings(text, result) if "\r" in new else []))


def _changed_endings(before: str, after: str) -> list[str]:
    old, new = ending_counts(before), ending_counts(after)
    lost = any(new[name] < old[name] for name in old)
    gained = [name for name in old if new[name] > old[name] and (lost or not old[name])]
    if not gained or not any(old.values()):
        return []
    mixed = ", and the file now has mixed endings" if sum(map(bool, new.values())) > 1 else ""
    return [f"Line endings changed: the new lines end in {' and '.join(gained)}, as given{mixed}."]


def insert_after(text: str, marker: str, content: str) -> tuple[str, int]:
    """Insert `content` below the first `marker`. Return the new text and the number of the line above it."""
    plain, marker = to_lf(text), to_lf(marker)
    if not marker.strip():
        raise ToolError("marker is empty." + advice("To add text at the end, use append_to_file."))
    found = next((m for m in (marker, marker.strip()) if m in plain), None)
    if found is None:
        lines = [] if has_too_many_lines(plain) else plain.split("\n")
        raise ToolError("The marker was not found." + nearest_lines(lines, marker.split("\n")))
    end = plain.find("\n", plain.index(found) + len(found) - 1)
    if end < 0:
        # The file had no final line break, and gets none.
        span = Span(len(plain), len(plain), "\n" + to_lf(content).removesuffix("\n"))
    else:
        span = Span(end + 1, end + 1, content if content.endswith("\n") else content + "\n")
    return splice(text, [span]), plain.count("\n", 0, span.start - 1) + 1


def append(text: str, content: str) -> str:
    return text + with_ending(content, ending_at(text, len(text)))


def splice(text: str, spans: Sequence[Span]) -> str:
    """Apply spans, which are in order and do not overlap, to a text with any line endings."""
    if uses_cr(text):
        return splice(to_lf(text), [Span(s.start, s.end, to_lf(s.new)) for s in spans]).replace("\n", "\r")
    pieces, position, plain_position = [], 0, 0
    plain = to_lf(text)
    ending, line_end = "\n", -1
    if 0 < text.count("\r\n") < text.count("\n"):
        spans = [part for span in spans for part in _changed_parts(plain, span)]
    spans = [_trimmed(plain, span) for span in spans]
    for span in spans:
        start = _advance(text, position, span.start - plain_position)
        if start > line_end:
            # The ending is looked up once for each line, which may be long and hold many spans.
            ending, line_end = ending_at(text, start), text.find("\n", start) % (len(text) + 1)
        pieces += [text[position:start], with_ending(span.new, ending)]
        position, plain_position = _advance(text, start, span.end - span.start), span.end
    del plain  # This frees one copy before the join makes another.
    return "".join([*pieces, text[position:]])


def _changed_parts(plain: str, span: Span) -> Iterator[Span]:
    """Split a span around the lines that stay, whose endings may differ from their neighbours'."""
    old, new = (_LINE.findall(text) for text in (plain[span.start : span.end], span.new))
    if not 2 < len(old) <= _COMPARED_LINES or len(new) > _COMPARED_LINES:
        yield span
        return
    offsets = list(accumulate(map(len, old), initial=span.start))
    for section in sections(old, new):
        if section.changed:
            yield Span(offsets[section.old.start], offsets[section.old.stop], "".join(new[section.new]))


def _trimmed(plain: str, span: Span) -> Span:
    """Narrow a span by what the old and the new text share at either end."""
    old = plain[span.start : span.end]
    if "\n" not in old:
        return span
    head = Prefix.similarity(old, span.new)
    tail = Postfix.similarity(old[head:], span.new[head:])
    if span.new[: len(span.new) - tail].endswith("\r") and tail:
        tail -= 1
    return Span(span.start + head, span.end - tail, span.new[head : len(span.new) - tail])


def _advance(text: str, position: int, distance: int) -> int:
    """Return the offset that is `distance` characters on from `position`, where a CRLF counts as one."""
    while distance:
        end = position + distance
        distance = text.count("\r\n", position, end + 1)
        if text[end - 1 : end + 1] == "\r\n":
            end, distance = end + 1, distance - 1
        position = end
    return position


def _chosen(text: str, old: str, new: str, every: bool, words_first: bool = False) -> list[int]:
    """Return the offsets of the matches to replace, and refuse if there are too many."""
    if every:
        matches = text.count(old)
        if matches > limits.REPLACEMENTS or len(text) + matches * (len(new) - len(old)) > limits.EDIT_BYTES:
            raise ToolError(
                f"{matches} replacements are too much: the limits are {limits.REPLACEMENTS} of them, "
                f"and {size(limits.EDIT_BYTES)} for the result."
            )
    step, most = (len(old), None) if every else (1, LISTED + 1)
    words = (at for at in occurrences(text, old, step) if is_whole_word(text, at, at + len(old)))
    starts = list(islice(words if words_first else (), most)) or list(
        islice(occurrences(text, old, step), most)
    )
    if len(starts) > 1 and not every:
        raise AmbiguousError([text.count("\n", 0, at) for at in starts], exact=True)
    return starts


def is_whole_word(text: str, start: int, end: int) -> bool:
    """True if neither end of this span lies inside a name or a number."""
    return not any(_INSIDE_WORD.match(text, at) for at in (start, end))


def _exact_spans(
    plain: str, old: str, new: str, every: bool = False, words_first: bool = False
) -> list[Span]:
    starts = _chosen(plain, old, new, every, words_first)
    return [_exact_span(plain, at, old, new, alone=len(starts) == 1) for at in starts]


def _exact_span(plain: str, at: int, old: str, new: str, *, alone: bool) -> Span:
    kept = alone and _drops_break_by_mistake(old, new)
    start, new, note = with_margin(plain, at, old, new + "\n" if kept else new, alone=alone)
    return Span(start, at + len(old), new, f"{note} {_BREAK_KEPT}".lstrip() if kept else note)


def _drops_break_by_mistake(old: str, new: str) -> bool:
    """True if `new` would join the next line by accident.

    An edit that means to join lines keeps the same words, or ends with a blank.
    """
    if not old.endswith("\n") or not old.strip() or not new[-1:].strip():
        return False
    return new.split() != old.rstrip().removesuffix("\\").split()


def _near_span(plain: str, old: str, new: str) -> Span:
    """Find a near match of `old`: as it stands, then without a code fence, then without line numbers."""
    if any(map(has_too_many_lines, (plain, old, new))):
        raise ToolError(
            f"old_text was not found, so nothing was changed. In a file or text of over {MOST_LINES} lines, "
            "it must match exactly."
        )
    runs = Runs(plain.split("\n"))
    span, hint = _loose_span(runs, old, new), ""
    if span is None and without_fence(old) != old:
        old, new = without_fence(old), without_fence(new)
        span = _loose_span(runs, old, new)
        if span is None and old.strip() and old in plain:
            span = _exact_spans(plain, old, new)[0]
    if span is None and (number := first_number(old)) and not are_keys(old, new):
        gap = _gap_after_numbers(runs, old)
        named = number - 1 - _blank_lines(old.split("\n"))
        old, new = without_numbers(old, old, gap), without_numbers(new, old, gap)
        span = _loose_span(runs, old, new, named)
        hint = " If it starts with line numbers, they must be the present ones; or leave them out."
    if span is None:
        hint = hint or difference(runs.lines, old, "old_text")
        nearest = nearest_lines(runs.lines, old.strip("\n").split("\n"))
        raise MissError("old_text was not found, so nothing was changed." + hint, nearest)
    return Span(span.start, min(span.end, len(plain)), span.new)


def _gap_after_numbers(runs: Runs, numbered: str) -> str:
    """Return the space in `12: text`, or nothing. Only the file can tell whether it is indentation."""
    for gap in ("", " "):
        if runs.find(without_numbers(numbered, numbered, gap).strip("\n").split("\n"), str.rstrip):
            return gap
    return ""


def _loose_span(runs: Runs, old: str, new: str, named: int | None = None) -> Span | None:
    """Find the one run of whole lines that differs from `old` only in the blanks around each line.

    If the model `named` an index by its line numbers, only a run at that index counts.
    """
    lines, quoted, replacement = runs.lines, old.split("\n"), new.split("\n")
    above, below = (_blank_lines(side) for side in (quoted, quoted[::-1]))
    if above == len(quoted):
        return None
    quoted = quoted[above : len(quoted) - below]
    # Blank lines around the quotation are a model's padding, if it puts them around the new text too.
    kept_above = min(above, _blank_lines(replacement[:-1]))
    replacement = replacement[kept_above:]
    kept_below = min(below, _blank_lines(replacement[:0:-1]))
    replacement = replacement[: len(replacement) - kept_below]
    firsts = runs.find(quoted, str.strip, None if named is None else named + above)
    if len(firsts) > 1:
        raise AmbiguousError(firsts, exact=False)
    if not firsts:
        return None
    first, last = firsts[0], firsts[0] + len(quoted)
    fitted = reindent(quoted, lines[first:last], replacement, indent_unit(lines, first))
    # The other blank lines are removed, where the file has them. The first below is only a line break.
    first -= _blank_lines(lines[max(0, first - above + kept_above) : first][::-1])
    last += _blank_lines(lines[last : min(len(lines) - 1, last + below - max(1, kept_below))])
    start = sum(map(len, lines[:first])) + first
    end = start + len("\n".join(lines[first:last]))
    if not new and (below or named is not None):
        return Span(start, end + 1, "")
    return Span(start, end, "\n".join(fitted))


def _blank_lines(lines: Sequence[str]) -> int:
    """Count the blank lines at the start."""
    return next((index for index, line in enumerate(lines) if line.strip()), len(lines))
