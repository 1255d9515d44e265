"""Finds the lines that a model probably meant, and how it misquoted them, for a refusal to show."""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz, process

from handyman.text.clip import fitting
from handyman.text.lines import numbered
from handyman.text.wording import shorten
from handyman.workspace.edits.pasted import is_ellipsis

_COMPARED_CHARS = 200
# The comparison holds the GIL, so a large file is compared in slices.
_SLICE = 20_000
_DIAGNOSED_CHARS = 1_000_000
# Each pair is a regex to remove from both texts, besides blanks, and the cause if they then agree.
_DIFFERENCES = (
    (r"\s", "differs in blank lines, line breaks or spaces: copy them from the file"),
    (r"\\[nrt]", "holds a literal \\n or \\t: send real line breaks and tabs"),
    (r"\\[nrt]?", "differs in backslashes: send the text as it is, not escaped"),
    ("[\"'`‘’“”]", "has other quotes than the file: copy them as they are"),
    ("[;,]", "differs in a semicolon or comma: copy them from the file"),
)


def nearest_lines(lines: Sequence[str], wanted: Sequence[str]) -> str:
    """Return a sentence with the numbered lines most like `wanted`, or nothing when none is like it."""
    wanted = _comparable(wanted[:30])
    longest = sorted(filter(lambda i: wanted[i], range(len(wanted))), key=lambda i: -len(wanted[i]))[:3]
    starts: set[int] = set()
    for base in range(0, len(lines), _SLICE):
        choices = _comparable(lines[base : base + _SLICE])
        for index in longest:
            found = process.extract(wanted[index], choices, scorer=fuzz.ratio, limit=10, score_cutoff=45)
            starts |= {max(0, base + position - index) for _, _, position in found}
    if not starts:
        return ""

    def likeness(start: int) -> float:
        return fuzz.ratio("\n".join(wanted), "\n".join(_comparable(lines[start : start + len(wanted)])))

    best = max(sorted(starts), key=likeness)
    window = enumerate(lines[best : best + len(wanted)], best + 1)
    return " The nearest lines are:\n" + "\n".join(
        fitting((numbered(n, shorten(t, 300)) for n, t in window), 2000)
    )


def difference(lines: Sequence[str], quoted: str, subject: str) -> str:
    """Return a sentence on why `quoted` is not in the lines, or nothing when that cannot be told."""
    if sum(map(len, lines)) + len(quoted) > _DIAGNOSED_CHARS:
        return ""
    texts = ["".join(text.split()) for text in ("".join(lines), quoted)]
    for ignored, cause in _DIFFERENCES:
        whole, part = (re.sub(ignored, "", text) for text in texts)
        if part and part in whole:
            return f" {subject} {cause}."
    if any(map(is_ellipsis, quoted.split("\n"))):
        return f" {subject} may leave lines out with `...`: give every line."
    return ""


def _comparable(lines: Sequence[str]) -> list[str]:
    return [line[: 2 * _COMPARED_CHARS].strip()[:_COMPARED_CHARS] for line in lines]
