"""Lines in and out of two descriptors, on the event loop. They may be pipes, sockets, terminals or files.

Invariant: neither direction waits for the other, so a client may write everything before it reads.
"""

import asyncio
import os
from collections.abc import Callable

from handyman import limits

_CHUNK = 64 * 1024


class LineReader:
    def __init__(
        self, descriptor: int, on_line: Callable[[bytes | None], None], on_end: Callable[[], None]
    ) -> None:
        """Start reading. `on_line` gets each line, or None for one that is over the request limit."""
        self._descriptor = descriptor
        self._on_line = on_line
        self._on_end = on_end
        self._partial = bytearray()
        self._open = True
        self._loop = asyncio.get_running_loop()
        try:
            self._loop.add_reader(descriptor, self._read)
        except PermissionError:
            # A plain file cannot be watched, and is always ready.
            self._loop.call_soon(self._read_to_the_end)

    def close(self) -> None:
        self._open = False
        self._loop.remove_reader(self._descriptor)

    def _read_to_the_end(self) -> None:
        if self._open:
            self._read()
            self._loop.call_soon(self._read_to_the_end)

    def _read(self) -> None:
        try:
            chunk = os.read(self._descriptor, _CHUNK)
        except BlockingIOError:
            return
        except OSError:
            chunk = b""
        # The last line may lack its line break.
        *ends, rest = (chunk or b"\n").split(b"\n")
        for end in ends:
            line = b"".join([self._partial, end])
            self._partial.clear()
            self._on_line(line if len(line) <= limits.REQUEST_BYTES else None)
        if len(self._partial) <= limits.REQUEST_BYTES:
            self._partial += rest
        if not chunk:
            self.close()
            self._on_end()


class Writer:
    def __init__(self, descriptor: int, on_break: Callable[[], None]) -> None:
        """Make the descriptor non-blocking. `on_break` is called when nobody reads any more."""
        self._descriptor = descriptor
        self._on_break = on_break
        self._unsent = bytearray()
        self._loop = asyncio.get_running_loop()
        self._was_blocking = os.get_blocking(descriptor)
        os.set_blocking(descriptor, False)
        self.drained = asyncio.Event()
        self.drained.set()

    def write(self, data: bytes) -> None:
        behind = bool(self._unsent)
        self._unsent += data
        if not behind and not self._send():
            self.drained.clear()
            self._loop.add_writer(self._descriptor, self._catch_up)

    def close(self) -> None:
        """Stop writing, and drop what has not been sent."""
        self._loop.remove_writer(self._descriptor)
        # The shell shares a terminal's flags with us.
        os.set_blocking(self._descriptor, self._was_blocking)

    def _catch_up(self) -> None:
        if self._send():
            self._loop.remove_writer(self._descriptor)
            self.drained.set()

    def _send(self) -> bool:
        """Write as much as the descriptor takes, and return True if nothing is left."""
        try:
            # A file that is filling up takes a part too, and cannot be watched, so this tries again.
            while self._unsent:
                del self._unsent[: os.write(self._descriptor, self._unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self._unsent.clear()
            self._on_break()
        return not self._unsent
