"""Has the model write out a few lines as they should be, and makes an edit of the difference.

A small model that cannot put a change into a call's arguments can still write the changed text.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from pathlib import PurePath

from handyman import limits
from handyman.bridge.aside import Aside
from handyman.errors import ToolError
from handyman.features.debugging.suspects import files_named, quoted
from handyman.features.llm.messages import ToolCall
from handyman.runtime.threads import in_thread
from handyman.services import Services
from handyman.text.lines import to_lf
from handyman.workspace.paths import Workspace
from handyman.workspace.search.answers import closest_own_lines
from handyman.workspace.search.keywords import Keywords
from handyman.workspace.search.ripgrep import Query

_CHARS = 500
_AROUND = 2
_MOST_LINES = 3


@dataclass(frozen=True)
class _Passage:
    path: str
    text: str
    lines: Sequence[str]
    fit: int
    """How many words of the request its best line and its path have."""
    is_sure: bool
    """False if a search chose the file or the lines. Only a line with words of the request may change."""


async def redrafted(
    services: Services, aside: Aside, request: str, aimed_at: str, *, only_adds: bool
) -> ToolCall | None:
    """Return the edit that the request asks for, or None if the file or the model's text is in doubt."""
    if not (passage := await in_thread(_passage, services, request, aimed_at, only_adds)):
        return None
    shown = "\n".join(passage.lines)
    blocks = await aside.ask(
        "You edit files.",
        f"{quoted(passage.path, shown)}{request}\n\n"
        "Reply with only that text after the change, in a code block. Keep all other lines as they are.",
    )
    # A model may correct itself, and may put the file's name above its text.
    given = to_lf("".join(blocks[-1:])).strip("\n").removeprefix(f"{passage.path}\n")
    return _edit(passage, given.split("\n"), request, only_adds)


def _passage(services: Services, request: str, aimed_at: str, only_adds: bool) -> _Passage | None:
    named, words = files_named(services, request), Keywords(request)
    # With two files, what is to be written may come from the other.
    if named[1:]:
        return None
    found = [_read(services, path, words, only_adds) for path in named or filter(None, [aimed_at])]
    if not (named or only_adds):
        hits = closest_own_lines(services, Query(request, skip_build=True), 1)
        # One word in common may be chance.
        others = (_read(services, hit.path, words, only_adds) for hit in hits)
        found += [replace(other, is_sure=False) for other in others if other and other.fit > 1]
    return max(filter(None, found), key=lambda passage: passage.fit, default=None)


def _read(services: Services, path: str, words: Keywords, only_adds: bool) -> _Passage | None:
    """Return a short file whole, or else its end for a new line, or the lines around the best one."""
    with suppress(ToolError):
        text = to_lf(services.use(Workspace).read_text(path, limits.MIB))
        lines = text.strip("\n").split("\n")
        fits = [len(words.within(line)) for line in lines]
        fit = len(words.within(f"{path} {lines[(best := fits.index(max(fits)))]}"))
        is_sure = len(text) <= _CHARS or only_adds
        if not is_sure:
            lines = lines[max(0, best - _AROUND) : best + _AROUND + 1] if fits.count(fits[best]) == 1 else []
        elif len(text) > _CHARS:
            lines = lines[-_MOST_LINES:]
        shown = "\n".join(lines)
        if shown.strip() and len(shown) <= _CHARS and "```" not in shown:
            return _Passage(path, text, lines, fit, is_sure)
    return None


def _edit(passage: _Passage, given: list[str], request: str, only_adds: bool) -> ToolCall | None:
    old = [line for line in passage.lines if line.strip()]
    new = [line for line in given if line.strip()]
    steps = SequenceMatcher(None, list(map(str.rstrip, old)), list(map(str.rstrip, new))).get_opcodes()
    changes = [step[1:] for step in steps if step[0] != "equal"]
    if len(changes) != 1:
        return None
    ((start, end, first, last),) = changes
    lost, added = old[start:end], new[first:last]
    if (only_adds and lost) or not _is_asked_for(passage, lost, added, request):
        return None
    # The line before the change, or else the one after it, shows where a new line goes.
    places = [index for index, line in enumerate(passage.lines) if line.strip()]
    at = places[start] if lost or not start else places[start - 1] + 1
    to = places[end - 1] + 1 if lost else at
    # A model's remarks come after a blank line.
    if "\n".join(added) not in "\n".join(given):
        return None
    before, after = passage.lines[:at], passage.lines[to:]
    for context in range(0 if lost and added else 1, len(passage.lines) + 1):
        head, tail = before[len(before) - min(context, len(before)) :], after[: max(0, context - len(before))]
        old_text = "\n".join([*head, *passage.lines[at:to], *tail])
        if passage.text.count(old_text) == 1:
            new_text = "\n".join([*head, *added, *tail])
            return ToolCall(
                "replace_in_file", {"path": passage.path, "old_text": old_text, "new_text": new_text}
            )
    return None


def _is_asked_for(passage: _Passage, lost: Sequence[str], added: Sequence[str], request: str) -> bool:
    """True for a few lines that have words of the request, and no number that the model made up."""
    words = Keywords(request.replace(PurePath(passage.path).name, ""))
    if _numbers(added) - _numbers([request, *lost]) or max(len(lost), len(added)) > _MOST_LINES:
        return False
    if not lost:
        return passage.is_sure and all(map(words.within, added))
    is_alike = len(lost) == len(added) and SequenceMatcher(None, "".join(lost), "".join(added)).ratio() > 0.5
    # A line such as `enabled = false` has its subject in a heading.
    is_about = all(map(words.within, lost)) or (is_alike and passage.is_sure and passage.fit > 0)
    return is_about and (is_alike or not added)


def _numbers(lines: Sequence[str]) -> set[str]:
    return set(re.findall(r"\d+", " ".join(lines)))
