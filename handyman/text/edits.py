"""Edits to a text, as pure functions.

Invariants: nothing outside the edited span changes, and inside it a line that stays keeps its ending.
New lines end as their neighbours do. What could mean two places is refused.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from handyman import limits
from handyman.errors import ToolError
from handyman.text.diff import common_prefix
from handyman.text.lines import ending_at, to_lf, uses_cr, with_ending
from handyman.text.reindent import reindent
from handyman.text.similar import nearest_lines
from handyman.text.wording import size

_LISTED_MATCHES = 20


@dataclass(frozen=True)
class Span:
    """Replaces `[start:end]` of a text as `to_lf` gives it."""

    start: int
    end: int
    new: str


@dataclass(frozen=True)
class Replaced:
    text: str
    count: int
    exact: bool


def replace(text: str, old: str, new: str, *, every: bool = False) -> Replaced:
    if not old:
        raise ToolError("old_text is empty. To add text, use append_to_file or insert_after_marker.")
    if "\r" in old and old in text:
        # The model knows of the line endings, and may be changing them.
        starts = _chosen(text, old, new, every)
        return Replaced(text.replace(old, new), len(starts), exact=True)
    if "\r" in old:
        old, new = to_lf(old), to_lf(new)
    plain = to_lf(text)
    if old in plain:
        starts = _chosen(plain, old, new, every)
        return Replaced(
            splice(text, [Span(at, at + len(old), new) for at in starts]), len(starts), exact=True
        )
    return Replaced(splice(text, [_loose_span(plain, old, to_lf(new))]), 1, exact=False)


def insert_after(text: str, marker: str, content: str) -> tuple[str, int]:
    """The new text, and the number of the line after which `content` went."""
    plain, marker = to_lf(text), to_lf(marker)
    if not marker.strip():
        raise ToolError("marker is empty. To add text at the end, use append_to_file.")
    found = next((m for m in (marker, marker.strip()) if m in plain), None)
    if found is None:
        raise ToolError("The marker was not found." + nearest_lines(plain.split("\n"), marker.split("\n")))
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
    """Applies spans, which are in order and do not overlap, to a text with any line endings."""
    if uses_cr(text):
        return splice(to_lf(text), [Span(s.start, s.end, to_lf(s.new)) for s in spans]).replace("\n", "\r")
    pieces, position, plain_position = [], 0, 0
    plain = to_lf(text)
    ending, line_end = "\n", -1
    for span in (_trimmed(plain, span) for span in spans):
        start = _advance(text, position, span.start - plain_position)
        if start > line_end:
            # Looked up once for each line, which may be long and hold many spans.
            ending, line_end = ending_at(text, start), text.find("\n", start) % (len(text) + 1)
        pieces += [text[position:start], with_ending(span.new, ending)]
        position, plain_position = _advance(text, start, span.end - span.start), span.end
    return "".join([*pieces, text[position:]])


def _trimmed(plain: str, span: Span) -> Span:
    """Without what the old and the new text share at either end."""
    old = plain[span.start : span.end]
    if "\n" not in old:
        return span
    head = common_prefix(old, span.new)
    tail = common_prefix(old[head:][::-1], span.new[head:][::-1])
    if span.new[: len(span.new) - tail].endswith("\r") and tail:
        tail -= 1
    return Span(span.start + head, span.end - tail, span.new[head : len(span.new) - tail])


def _advance(text: str, position: int, distance: int) -> int:
    """The offset that is `distance` characters on from `position`, where a CRLF counts as one."""
    while distance:
        end = position + distance
        distance = text.count("\r\n", position, end + 1)
        if text[end - 1 : end + 1] == "\r\n":
            end, distance = end + 1, distance - 1
        position = end
    return position


def _occurrences(text: str, old: str, step: int) -> Iterator[int]:
    at = text.find(old)
    while at >= 0:
        yield at
        at = text.find(old, at + step)


def _chosen(text: str, old: str, new: str, every: bool) -> list[int]:
    if every:
        matches = text.count(old)
        if matches > limits.REPLACEMENTS or len(text) + matches * (len(new) - len(old)) > limits.EDIT_BYTES:
            raise ToolError(
                f"{matches} replacements are too much: the limits are {limits.REPLACEMENTS} of them, "
                f"and {size(limits.EDIT_BYTES)} for the result."
            )
        return list(_occurrences(text, old, len(old)))
    starts = list(islice(_occurrences(text, old, 1), _LISTED_MATCHES + 1))
    if len(starts) > 1:
        raise _ambiguous([text.count("\n", 0, at) + 1 for at in starts], ", or set replace_all=true")
    return starts


def _ambiguous(lines: Sequence[int], otherwise: str = "") -> ToolError:
    places = f"over {_LISTED_MATCHES}" if len(lines) > _LISTED_MATCHES else len(lines)
    listed = ", ".join(map(str, dict.fromkeys(lines[:_LISTED_MATCHES])))
    return ToolError(
        f"old_text matches {places} places (lines {listed}), so nothing was changed. "
        f"Add nearby lines to make it unique{otherwise}."
    )


def _loose_span(plain: str, old: str, new: str) -> Span:
    """The one run of whole lines that differs from `old` only in the blanks around each line."""
    lines, quoted, replacement = plain.split("\n"), old.split("\n"), new.split("\n")
    whole_lines = len(quoted) > 1 and not quoted[-1].strip()
    # Blank lines around the quotation are a model's padding, which it puts around the new text too.
    for side in (0, -1):
        while quoted and not quoted[side].strip():
            quoted.pop(side)
            if len(replacement) > 1 and not replacement[side].strip():
                replacement.pop(side)
    stripped, wanted = ("\n".join(["", *(line.strip() for line in side), ""]) for side in (lines, quoted))
    starts = list(islice(_occurrences(stripped, wanted, 1), _LISTED_MATCHES + 1)) if quoted else []
    firsts = [stripped.count("\n", 0, at) for at in starts]
    if not firsts:
        raise ToolError("old_text was not found, so nothing was changed." + nearest_lines(lines, quoted))
    if len(firsts) > 1:
        raise _ambiguous([first + 1 for first in firsts])
    actual = lines[firsts[0] : firsts[0] + len(quoted)]
    start = sum(map(len, lines[: firsts[0]])) + firsts[0]
    end = start + len("\n".join(actual))
    if not new and whole_lines:
        return Span(start, min(end + 1, len(plain)), "")
    return Span(start, end, "\n".join(reindent(quoted, actual, replacement)))
