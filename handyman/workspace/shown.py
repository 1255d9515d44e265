"""Remembers which lines of each file a model has lately been shown, or has written itself.

A server cannot tell where one chat ends and the next begins, so it forgets a file after a while. Lines are
known by their text, so one that has changed since it was shown counts as unseen.
"""

import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from handyman.services import Services

_SECONDS = 15 * 60
_FILES = 200


@dataclass
class Acquaintance:
    """What a model knows of one file. Lines and texts are kept as their hashes."""

    read: set[int] = field(default_factory=set)
    glimpsed: set[int] = field(default_factory=set)
    """The lines that a refusal showed."""
    refused: int | None = None
    """The text that was last refused for this file."""
    has_read_since: bool = False
    is_proposed: bool = False
    """Whether a refusal has named the file as the one to use."""
    removed: tuple[int, int] | None = None
    """The words by which a line was last removed, and the text that this left."""
    used: float = 0

    def note_read(self, lines: Iterable[str]) -> None:
        self.read.update(map(hash, lines))
        self.has_read_since = True


class Shown:
    def __init__(self, services: Services) -> None:
        self._files: dict[str, Acquaintance] = {}
        self._lock = threading.Lock()

    def of(self, path: str) -> Acquaintance:
        with self._lock:
            known, now = self._files.pop(path, None), time.monotonic()
            if known is None or now - known.used > _SECONDS:
                known = Acquaintance()
            known.used, self._files[path] = now, known
            if len(self._files) > _FILES:
                del self._files[next(iter(self._files))]
            return known
