"""Finds a run of whole lines in a text."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

LISTED = 20
# Splitting and joining more lines would hold the GIL, and so stall every other call, for too long.
MOST_LINES = 500_000
_MOST = 1000


class Runs:
    """A text's lines, joined once for each way of comparing them, so that a search is a `str.find`."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        self._joined: dict[object, str] = {}

    def find(
        self, wanted: Sequence[str], compared: Callable[[str], str], only: int | None = None
    ) -> list[int]:
        """Return the index of each run's first line. Lines are equal when `compared` makes them so.

        With `only`, just a run at that index counts.
        """
        if only is not None:
            there = self.lines[only : only + len(wanted)]
            return [only] if only >= 0 and _joined(there, compared) == _joined(wanted, compared) else []
        if compared not in self._joined:
            self._joined[compared] = _joined(self.lines, compared)
        text, found, line, position = self._joined[compared], [], 0, 0
        # Runs can overlap, so finding very many long ones would take quadratic time.
        most = _MOST if len(wanted) < 50 else LISTED + 1
        for at in islice(occurrences(text, _joined(wanted, compared), 1), most if wanted else 0):
            line, position = line + text.count("\n", position, at), at
            found.append(line)
        return found


def has_too_many_lines(text: str) -> bool:
    return len(text) > MOST_LINES and (text.count("\n") or text.count("\r")) > MOST_LINES


def occurrences(text: str, part: str, step: int) -> Iterator[int]:
    at = text.find(part)
    while at >= 0:
        yield at
        at = text.find(part, at + step)


def listed(indexes: Sequence[int]) -> str:
    """Word the indexes of lines for a refusal, as in `2 places (lines 4, 9)`."""
    places = f"over {LISTED}" if len(indexes) > LISTED else len(indexes)
    return f"{places} places (lines {', '.join(str(i + 1) for i in dict.fromkeys(indexes[:LISTED]))})"


def _joined(lines: Sequence[str], compared: Callable[[str], str]) -> str:
    return "\n".join(["", *map(compared, lines), ""])
