"""Shows a conversation: the model's words on stdout, and all else on stderr.

Invariant: nothing that a model or a tool wrote reaches the terminal as a control character, so it cannot
redraw the question that the user is answering.
"""

import asyncio
import os
import re
import sys
import termios
from collections.abc import Mapping
from typing import Any

from handyman.bridge.public_types import CallRecord, Observer
from handyman.text.clip import compact_json
from handyman.text.wording import count, shorten

DECLINED = "Declined:"

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LINE_CHARS = 160
_SIGN_SECONDS = 30
_WAITING = "thinking..."


class Terminal(Observer):
    def __init__(self, *, allow_all: bool) -> None:
        self._allow_all = allow_all
        self._in_line = False
        self._waiting = False
        self._next_sign = 0.0

    def loading(self, seconds: float) -> None:
        if seconds >= self._next_sign:
            self.note(f"Waiting for the model to load and read the prompt ({seconds:.0f} s)...")
            self._next_sign = seconds + _SIGN_SECONDS

    def waiting(self) -> None:
        self._next_sign = 0
        self._end_line()
        if sys.stderr.isatty():
            print(_WAITING, end="", file=sys.stderr, flush=True)
            self._waiting = True

    def text(self, piece: str) -> None:
        self._stop_waiting()
        print(_CONTROL.sub("", piece), end="", flush=True)
        self._in_line = not piece.endswith("\n")

    def calling(self, name: str, arguments: Mapping[str, Any]) -> None:
        self.note(shorten(f"* {name} {compact_json(arguments)}", _LINE_CHARS))

    async def objection(self, name: str, arguments: Mapping[str, Any]) -> str | None:
        if self._allow_all:
            return None
        if not (sys.stdin.isatty() and sys.stderr.isatty()):
            return (
                f"{DECLINED} {name} did not run, as there is no terminal to ask the user on. --yes allows it."
            )
        # Discard type-ahead, which cannot be an answer to a question that the user has not yet seen.
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
        # The call is shown in full, since its harmful part may be at the end.
        print(
            _visible(f"  Run {name} {compact_json(arguments)}? [y/N] "), end="", file=sys.stderr, flush=True
        )
        if (await _typed_line()).strip().lower() in (b"y", b"yes"):
            return None
        return f"{DECLINED} the user does not allow this call, so {name} did not run. Do not try another way."

    def called(self, record: CallRecord) -> None:
        first, *rest = record.result.splitlines() or [""]
        more = f" (+{count(len(rest), 'line')})" if rest else ""
        self.note(f"  {'' if record.ok else '! '}{shorten(first, _LINE_CHARS)}{more}")

    def note(self, line: str) -> None:
        self._end_line()
        print(_visible(line), file=sys.stderr, flush=True)

    def finish(self, error: str | None) -> int:
        """End the reply's last line, report any error, and return the exit status."""
        self._end_line()
        if error:
            self.note(f"handyman: {error}")
        return 1 if error else 0

    def _stop_waiting(self) -> None:
        if self._waiting:
            # Two extra spaces erase the ^C that the terminal may have echoed.
            print(f"\r{' ' * (len(_WAITING) + 2)}\r", end="", file=sys.stderr, flush=True)
            self._waiting = False

    def _end_line(self) -> None:
        self._stop_waiting()
        if self._in_line:
            self.text("\n")


def _visible(line: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)


async def _typed_line() -> bytes:
    """Read a line from the terminal. Unlike a thread that waits in `input`, this can be cancelled."""
    loop, keyboard = asyncio.get_running_loop(), sys.stdin.fileno()
    typed = asyncio.Event()
    loop.add_reader(keyboard, typed.set)
    try:
        await typed.wait()
    finally:
        loop.remove_reader(keyboard)
    return os.read(keyboard, 4096)
