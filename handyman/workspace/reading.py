"""Reads lines from a text file of any size, in constant memory."""

import codecs
import os
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby
from operator import itemgetter
from typing import BinaryIO

from handyman.text.encoding import detect, detect_narrow, is_binary
from handyman.text.lines import all_numbered, numbered

_CHUNK = 256 * 1024
_SIGNATURES = {
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"GIF8": "a GIF image",
    b"%PDF-": "a PDF document",
    b"PK\x03\x04": "a ZIP archive",
    b"\x1f\x8b": "a gzip archive",
    b"\x7fELF": "a program",
    b"SQLite format 3": "a SQLite database",
}


@dataclass(frozen=True)
class Page:
    lines: list[str]
    next_column: int | None
    """Where to go on in a line that is longer than a page."""


class TextFile:
    def __init__(self, file: BinaryIO) -> None:
        self._descriptor = file.fileno()
        # A log that grows while it is read would never end.
        self.size = os.fstat(self._descriptor).st_size
        self._head = os.pread(self._descriptor, min(self.size, _CHUNK), 0)
        self.binary = is_binary(self._head) or self._head.startswith(b"%PDF-")
        self.encoding = detect(b"" if self.binary else self._head)
        sample = self._head.replace(b"\0", b"") if self.encoding.wide else self._head
        self.uses_cr = b"\n" not in sample and b"\r" in sample[:-1] + sample[-1:] * (self.size <= _CHUNK)

    @property
    def format(self) -> str:
        """What a binary file seems to be."""
        return next((name for magic, name in _SIGNATURES.items() if self._head.startswith(magic)), "data")

    def count_lines(self) -> int:
        breaks, ends_with_break = self.tally
        return breaks + (not ends_with_break)

    @cached_property
    def tally(self) -> tuple[int, bool]:
        """How many line breaks there are, and whether the last line has one."""
        total, last = 0, b"\n"
        for last in self._chunks():
            total += last.count(b"\n")
        return total, last.endswith(b"\n")

    def lines(self, numbers: Sequence[int]) -> Iterator[tuple[int, str]]:
        """The lines with these numbers, which rise. A very long line comes in pieces with one number."""
        for run, lines in self._runs(numbers):
            yield from zip(run, lines, strict=True)

    def _runs(self, numbers: Sequence[int]) -> Iterator[tuple[Sequence[int], list[str]]]:
        """For each block, those of the `numbers` that it has, and their lines."""
        first = 1
        for block in self._blocks():
            breaks = block.count(b"\n")
            last = first + breaks - block.endswith(b"\n")
            low, high = bisect_left(numbers, first), bisect_left(numbers, last + 1)
            if low == len(numbers):
                return
            if low < high:
                run, text = numbers[low:high], self._decode(block)
                if "\r" in text:
                    text = text.replace("\r\n", "\n").removesuffix("\r")
                lines = text.split("\n", run[-1] - first + 1)
                is_gapless = run[-1] - run[0] < len(run)
                yield (
                    run,
                    lines[run[0] - first : run[-1] - first + 1]
                    if is_gapless
                    else [lines[n - first] for n in run],
                )
            first += breaks

    def page(self, start: int, count: int, max_chars: int, column: int = 1, *, plain: bool = False) -> Page:
        """Lines, numbered unless `plain`. They are whole, unless the first alone is too long.

        The first starts at `column`.
        """
        if self.size <= _CHUNK // 2 and column == 1:
            # The usual case, without a step for each line.
            rows: list[str] = []
            for run, lines in self._runs(range(start, start + count)):
                rows += lines if plain else all_numbered(run, lines)
            if sum(map(len, rows)) + len(rows) <= max_chars:
                return Page(rows, None)
        shown: list[str] = []
        for number, pieces in groupby(self.lines(range(start, start + count)), itemgetter(0)):
            label = "" if plain else numbered(number, "")
            room = max_chars - len(label) - 1
            text = _slice((piece for _, piece in pieces), 0 if shown else column - 1, room + 1)
            if len(text) > room:
                return Page(shown, None) if shown else Page([label + text[:room]], column + room)
            shown.append(label + text)
            max_chars = room - len(text)
        return Page(shown, None)

    def _chunks(self) -> Iterator[bytes]:
        """The content in an encoding in which a line ends with the byte LF."""
        rest = (
            os.pread(self._descriptor, min(_CHUNK, self.size - at), at)
            for at in range(_CHUNK, self.size, _CHUNK)
        )
        chunks: Iterator[bytes] = chain([self._head[len(self.encoding.bom) :]], rest)
        if self.encoding.wide:
            chunks = (text.encode() for text in codecs.iterdecode(chunks, self.encoding.codec, "replace"))
        return (chunk.replace(b"\r", b"\n") if self.uses_cr else chunk for chunk in chunks if chunk)

    def _blocks(self) -> Iterator[bytes]:
        """Chunks that end with a line, or within a very long line with a character."""
        carried = b""
        for chunk in self._chunks():
            data = carried + chunk
            end = data.rfind(b"\n") + 1 or (_character_start(data) if len(data) >= _CHUNK else 0)
            carried = data[end:]
            if end:
                yield data[:end]
        if carried:
            yield carried

    def _decode(self, block: bytes) -> str:
        codec = "utf-8" if self.encoding.wide else self.encoding.codec
        try:
            return block.decode(codec)
        except UnicodeDecodeError:
            # The start of the file may have been plain ASCII, and so have told nothing.
            return block.decode(detect_narrow(block) if self._head.isascii() else codec, "replace")


def _character_start(data: bytes) -> int:
    """Where the last UTF-8 character starts."""
    return next((at for at in range(len(data) - 1, len(data) - 5, -1) if data[at] & 0xC0 != 0x80), len(data))


def _slice(pieces: Iterator[str], skip: int, length: int) -> str:
    text = ""
    for piece in pieces:
        text += piece[skip : skip + length]
        skip = max(0, skip - len(piece))
        if len(text) >= length:
            break
    return text[:length]
