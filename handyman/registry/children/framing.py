"""Finding the JSON-RPC messages in a child's output, among whatever else it prints."""

import re
from collections.abc import Iterator
from itertools import islice

from handyman import limits
from handyman.runtime.jsonrpc import Message
from handyman.text.jsonfile import FINITE

LINE_BYTES = 4 * limits.REQUEST_BYTES
_OPENING = re.compile(r'\{\s*"(?:jsonrpc|id|method|params|result|error)"')


class MessageReader:
    def __init__(self) -> None:
        self._partial = bytearray()

    def feed(self, chunk: bytes) -> Iterator[Message]:
        """Yield the messages that `chunk` completes. Raise ValueError for a line that is too long."""
        self._partial += chunk
        if len(self._partial) > LINE_BYTES:
            raise ValueError("the line is too long")
        if b"\n" in chunk:
            *lines, self._partial = self._partial.split(b"\n")
            yield from filter(None, (_message(line) for line in lines if b'"jsonrpc"' in line))


def _message(line: bytearray) -> Message | None:
    text = line.decode(errors="replace").rstrip()
    # Other output that lacks a line break ends up on the same line, in front of the next message.
    for start in (0, *(opening.start() for opening in islice(_OPENING.finditer(text), 8))):
        try:
            value, end = FINITE.raw_decode(text, start)
        except (ValueError, RecursionError):
            continue
        if end == len(text) and isinstance(value, dict) and "jsonrpc" in value:
            return value
    return None
