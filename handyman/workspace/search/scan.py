"""Searches the workspace's text files, line by line.

There is one matcher, and it reads through the confined workspace. ripgrep only narrows down which lines
it has to look at, so the results are the same without it.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import regex

from handyman.errors import ToolError
from handyman.services import Services
from handyman.text.encoding import Encoding
from handyman.text.places import Places
from handyman.text.wording import count, joined, shorten
from handyman.workspace.paths import Workspace
from handyman.workspace.reading import TextFile, is_document
from handyman.workspace.search.candidates import Deadline, OutOfTimeError, among, candidates
from handyman.workspace.search.globs import composed
from handyman.workspace.search.regex_size import unrolled_size
from handyman.workspace.search.ripgrep import Hint, Query
from handyman.workspace.search.walk import Entry

_ALL_LINES = range(1, sys.maxsize)
_SHOWN_CHARS = 240
_LINE_SECONDS = 2.0
_DOCUMENT_SECONDS = 10
_PATTERN_CHARS = 4000
_LARGEST_REGEX = 100_000


@dataclass(frozen=True)
class Hit:
    path: str
    line: int
    text: str
    context: dict[int, str] = field(default_factory=dict)
    """The nearby lines, by their numbers."""

    @property
    def row(self) -> str:
        return f"{self.path}:{self.line}:{self.text}"

    def placed(self, places: Places) -> "Hit":
        """Return the hit with its page, slide or sheet before its text."""
        place, columns = places.above(self.line), places.columns(self.line)
        # A small model cannot tell which cell of a lone row is the one asked for.
        if place and columns not in self.text:
            place += f", columns {columns}"
        return replace(self, text=f"[{place}] {self.text}") if place else self


@dataclass
class Found:
    hits: list[Hit] = field(default_factory=list)
    more: bool = False
    timed_out: bool = False
    advice: str = ""
    """A sentence to append when there is no hit, on what may be the reason."""
    guessed: dict[str, Encoding] = field(default_factory=dict)
    """The files that were read in a guessed encoding."""
    unread: dict[str, str] = field(default_factory=dict)
    """The documents that were not searched, each with the cause, or with "" if there was no time."""

    @property
    def gaps(self) -> str:
        """Sentences to append, on the documents that were not searched."""
        by_cause = defaultdict(list)
        for path, cause in self.unread.items():
            by_cause[cause[:1].lower() + cause[1:].removesuffix(".")].append(path)
        late = len(by_cause.pop("", ()))
        named = "; ".join(f"{joined(paths, 100)} ({cause})" for cause, paths in by_cause.items())
        note = f" Not read: {shorten(named, 300)}." if named else ""
        return note + (f" {count(late, 'document')} could not be read in time. Search again." if late else "")

    def guesses(self, paths: Iterable[str]) -> str:
        """Return a sentence that names the guessed encodings of these files, or nothing."""
        named = [f"{path} as {self.guessed[path]}" for path in dict.fromkeys(paths) if path in self.guessed]
        return f"Read by a guess: {shorten(', '.join(named), 150)}." if named else ""


def search(
    services: Services,
    query: Query,
    start: str,
    limit: int,
    context_lines: int = 0,
    *,
    files: Sequence[Entry] | None = None,
) -> Found:
    """Find the first `limit` matching lines in the file or folder `start`, or only in these `files` of it."""
    scan = _Scan(query)
    workspace = services.use(Workspace)
    found = Found()
    sources = candidates(services, query, start, scan.deadline, limit + 1)
    try:
        for path, hint in sources if files is None else among(files, sources):
            try:
                with workspace.open(path) as file:
                    text = TextFile(file)
                    if not is_document(path, text.head):
                        scan.collect(path, text, hint, found, limit, context_lines)
                    else:
                        scan.collect_document(path, found, limit, context_lines)
            except ToolError:
                # In a folder, a file may be unreadable or be gone by now.
                if path == start:
                    raise
            if found.more:
                break
        if not found.hits and found.guessed and not query.pattern.isascii():
            found.advice = f" {found.guesses(found.guessed)}"
    except OutOfTimeError:
        found.timed_out = True
    if found.timed_out and not found.hits:
        raise ToolError(
            "The search took too long and was stopped. Search for something simpler, or in fewer files."
        )
    return found


def excerpt(line: str, position: int = 0) -> str:
    """Shorten a long line to the part around `position`."""
    begin = max(0, min(position - _SHOWN_CHARS // 3, len(line) - _SHOWN_CHARS))
    shown = shorten(line[begin : begin + _SHOWN_CHARS + 1], _SHOWN_CHARS)
    return f"…{shown}" if begin else shown


def _lines_to_read(file: TextFile, hint: Hint | None, per_file: int) -> Sequence[int]:
    # ripgrep's hint is unreliable for lines that end with CR alone, and for UTF-16 and UTF-32.
    if hint is None or file.uses_cr or file.encoding.wide:
        return _ALL_LINES
    numbers = hint.numbers()
    # ripgrep stopped at `per_file`, and some of those may turn out not to match.
    return range(numbers[0], sys.maxsize) if len(numbers) >= per_file else numbers


class _Scan:
    def __init__(self, query: Query) -> None:
        self._pattern = _compile(query)
        self._query = query
        self.deadline = Deadline()
        self._documents_end = time.monotonic() + _DOCUMENT_SECONDS

    def collect_document(self, path: str, found: Found, limit: int, context_lines: int) -> None:
        if self._query.documents is None:
            return
        try:
            text = self._query.documents(path, self._documents_end - time.monotonic())
        except ToolError as error:
            found.unread[path] = str(error)
            return
        if text is None:
            found.unread[path] = ""
        # One look at the whole text rules out most documents. A regex could mean something else there.
        elif self._query.is_regex or self._search(text):
            first, places = len(found.hits), Places(text)
            self.collect(path, TextFile.of(text), None, found, limit, context_lines)
            found.hits[first:] = [hit.placed(places) for hit in found.hits[first:]]

    def collect(
        self, path: str, file: TextFile, hint: Hint | None, found: Found, limit: int, context_lines: int
    ) -> None:
        if file.binary:
            return
        if file.encoding.is_uncertain:
            found.guessed[path] = file.encoding
        first = len(found.hits)
        for number, text in self._matches(file, _lines_to_read(file, hint, limit + 1)):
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
            match = self._search(text)
            # The line is still shown as it is stored, so that an edit can quote it.
            if not match and not text.isascii() and (plain := composed(text)) != text:
                match = self._search(plain)
            if match:
                matched = number
                # Composing has shortened the text before the match, which matters in a long line.
                yield number, excerpt(text, match.start() * len(text) // max(1, len(match.string)))

    def _search(self, text: str) -> regex.Match[str] | None:
        try:
            # `concurrent` releases the GIL, so other calls are answered meanwhile.
            return self._pattern.search(
                text, concurrent=True, timeout=min(_LINE_SECONDS, self.deadline.seconds_left())
            )
        except (TimeoutError, MemoryError):
            raise OutOfTimeError from None


def _add_context(file: TextFile, hits: Sequence[Hit], distance: int) -> None:
    around = [range(max(1, hit.line - distance), hit.line + distance + 1) for hit in hits]
    lines: dict[int, str] = {}
    for number, text in file.lines(sorted(set().union(*around))):
        lines.setdefault(number, shorten(text, _SHOWN_CHARS))
    for hit, numbers in zip(hits, around, strict=True):
        hit.context.update({number: lines[number] for number in numbers if number in lines})


def _compile(query: Query) -> regex.Pattern[str]:
    if not query.pattern:
        raise ToolError("The search text is empty. Give the text to look for.")
    if "\n" in query.pattern or len(query.pattern) > _PATTERN_CHARS:
        raise ToolError(
            f"A search matches within one line. Give one line of at most {_PATTERN_CHARS} characters."
        )
    if query.is_regex and unrolled_size(query.pattern) > _LARGEST_REGEX:
        raise ToolError("The regex repeats too much. Use smaller counts in {}, and nest fewer repeats.")
    try:
        pattern = composed(query.pattern) if query.is_regex else regex.escape(composed(query.pattern))
        return regex.compile(pattern, 0 if query.case_sensitive else regex.IGNORECASE)
    except (regex.error, RecursionError, ValueError, KeyError, OverflowError) as error:
        raise ToolError(
            f"The regex is not valid: {error}. Put \\ before a character that is meant as it is."
        ) from None
