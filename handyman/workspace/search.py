"""Searches the workspace's text files, line by line.

There is one matcher, and it reads through the confined workspace. ripgrep only narrows down which lines
it has to look at, so the results are the same without it.
"""

import math
import stat
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import regex

from handyman import limits
from handyman.errors import ToolError
from handyman.services import Services
from handyman.text.wording import shorten
from handyman.workspace.globs import file_matcher
from handyman.workspace.ignore import IgnoreRules
from handyman.workspace.paths import Workspace
from handyman.workspace.reading import TextFile
from handyman.workspace.ripgrep import Query, Ripgrep
from handyman.workspace.walk import walk

_ALL_LINES = range(1, sys.maxsize)
_SHOWN_CHARS = 240
_LINE_SECONDS = 2.0
_PATTERN_CHARS = 4000
# The regex library unrolls a counted repeat when it compiles, with no deadline.
_LARGEST_REPEAT = 100_000


@dataclass(frozen=True)
class Hit:
    path: str
    line: int
    text: str
    context: dict[int, str] = field(default_factory=dict)
    """Nearby lines by number."""


@dataclass
class Found:
    hits: list[Hit] = field(default_factory=list)
    more: bool = False
    timed_out: bool = False


def search(services: Services, query: Query, start: str, limit: int, context_lines: int = 0) -> Found:
    """The first `limit` matching lines in the file or folder `start`, by path."""
    scan = _Scan(query)
    workspace = services.use(Workspace)
    found = Found()
    try:
        for path, numbers in _candidates(services, query, start, limit + 1, scan):
            try:
                with workspace.open(path) as file:
                    scan.collect(path, TextFile(file), numbers, found, limit, context_lines)
            except ToolError:
                # In a folder, a file may be unreadable or be gone by now.
                if path == start:
                    raise
            if found.more:
                break
    except (TimeoutError, _OutOfTimeError):
        found.timed_out = True
    if found.timed_out and not found.hits:
        raise ToolError("The search took too long and was stopped. Simplify the pattern, or narrow the path.")
    return found


class _OutOfTimeError(Exception):
    """Not a TimeoutError, which is an OSError and would be taken for a fault of the open file."""


class _Scan:
    def __init__(self, query: Query) -> None:
        self._pattern = _compile(query)
        self._deadline = time.monotonic() + limits.SEARCH_SECONDS

    def seconds_left(self) -> float:
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise _OutOfTimeError
        return left

    def collect(
        self, path: str, file: TextFile, numbers: Sequence[int], found: Found, limit: int, context_lines: int
    ) -> None:
        if file.binary:
            return
        first = len(found.hits)
        # ripgrep does not find the lines of every such file.
        unhinted = file.uses_cr or file.encoding.wide
        for number, text in self._matches(file, _ALL_LINES if unhinted else numbers):
            found.more = len(found.hits) == limit
            if found.more:
                break
            found.hits.append(Hit(path, number, text))
        if context_lines:
            _add_context(file, found.hits[first:], context_lines)

    def _matches(self, file: TextFile, numbers: Sequence[int]) -> Iterator[tuple[int, str]]:
        last_number, last_text, matched = 0, "", 0
        for number, piece in file.lines(numbers):
            # A match may lie across two pieces of a very long line.
            text = last_text[-_PATTERN_CHARS:] + piece if number == last_number else piece
            last_number, last_text = number, text
            if number == matched:
                continue
            try:
                # `concurrent` releases the interpreter's lock, so other calls are answered meanwhile.
                match = self._pattern.search(
                    text, concurrent=True, timeout=min(_LINE_SECONDS, self.seconds_left())
                )
            except (TimeoutError, MemoryError):
                raise _OutOfTimeError from None
            if match:
                matched = number
                begin = max(0, min(match.start() - _SHOWN_CHARS // 3, len(text) - _SHOWN_CHARS))
                yield (
                    number,
                    "…" * bool(begin) + shorten(text[begin : begin + _SHOWN_CHARS + 1], _SHOWN_CHARS),
                )


def _add_context(file: TextFile, hits: Sequence[Hit], distance: int) -> None:
    around = [range(max(1, hit.line - distance), hit.line + distance + 1) for hit in hits]
    lines: dict[int, str] = {}
    for number, text in file.lines(sorted(set().union(*around))):
        lines.setdefault(number, shorten(text, _SHOWN_CHARS))
    for hit, numbers in zip(hits, around, strict=True):
        hit.context.update({number: lines[number] for number in numbers if number in lines})


def _compile(query: Query) -> regex.Pattern[str]:
    if not query.pattern:
        raise ToolError("The search text is empty. list_files lists files.")
    if "\n" in query.pattern or len(query.pattern) > _PATTERN_CHARS:
        raise ToolError(
            f"A search matches within one line. Give one line of at most {_PATTERN_CHARS} characters."
        )
    counts = regex.findall(r"\{(\d+)", query.pattern) if query.is_regex else []
    nested = regex.search(r"\)\{\d", query.pattern)
    if (math.prod if nested else sum)(max(1, int(count)) for count in counts) > _LARGEST_REPEAT:
        raise ToolError("The regex repeats too much. Use smaller counts in {}.")
    try:
        pattern = query.pattern if query.is_regex else regex.escape(query.pattern)
        return regex.compile(pattern, 0 if query.case_sensitive else regex.IGNORECASE)
    except (regex.error, RecursionError, ValueError, KeyError, OverflowError) as error:
        raise ToolError(
            f"The regex is not valid: {error}. Put \\ before a character that is meant as it is."
        ) from None


def _candidates(
    services: Services, query: Query, start: str, per_file: int, scan: _Scan
) -> Iterator[tuple[str, Sequence[int]]]:
    """The files that may match, in order, each with the lines that may."""
    workspace = services.use(Workspace)
    status = workspace.status(start)
    if status is None:
        raise workspace.not_found(start)
    in_folder = stat.S_ISDIR(status.st_mode)
    if not in_folder and (not stat.S_ISREG(status.st_mode) or status.st_size < limits.MIB):
        yield start, _ALL_LINES
        return
    wanted = file_matcher(query.file_glob) if query.file_glob and in_folder else None
    rules = IgnoreRules(services, start)
    hints = services.use(Ripgrep).locate(query, start, per_file, scan.seconds_left())
    paths = [start] if not in_folder else _all_files(services, start, scan) if hints is None else list(hints)
    for path in sorted(paths):
        scan.seconds_left()
        if (wanted is None or wanted(path)) and not (in_folder and rules.ignores(path)):
            numbers = _ALL_LINES if hints is None else hints.get(path, [])
            # ripgrep stopped at `per_file`, and some of those may turn out not to match.
            yield path, range(numbers[0], sys.maxsize) if len(numbers) >= per_file else numbers


def _all_files(services: Services, start: str, scan: _Scan) -> list[str]:
    return [entry.path for entry in walk(services, start) if scan.seconds_left() and entry.kind == "file"]
