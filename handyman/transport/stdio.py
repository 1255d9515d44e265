"""MCP over standard input and output: one JSON message a line.

Invariants: nothing but protocol messages reaches the real stdout, whatever a handler or a library
prints. A client that never reads stderr cannot block the server. Input is read while tools run.
"""

import asyncio
import os
import select
import signal
import sys
import threading
from contextlib import suppress

from handyman import limits
from handyman.protocol.dispatcher import Dispatcher
from handyman.protocol.peer import Peer
from handyman.services import Services
from handyman.wire import jsonrpc

# `echo '{...}' | handyman --stdio` closes its end at once, and still wants the answer.
_GRACE_SECONDS = 2.0


async def serve_stdio(services: Services) -> None:
    """Serves until the input ends or a signal arrives."""
    await _Connection(Dispatcher(services)).serve()


class _Connection:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._input, self._output = _claim_standard_streams()
        self._peer = Peer(self._write)
        self._loop = asyncio.get_running_loop()
        self._tasks: set[asyncio.Task[None]] = set()
        self._ended = asyncio.Event()

    async def serve(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            self._loop.add_signal_handler(number, self._abort)
        # A thread, because the loop cannot watch an input that is a plain file.
        threading.Thread(target=self._read, daemon=True).start()
        await self._ended.wait()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_GRACE_SECONDS)
        self._dispatcher.stop()
        await asyncio.gather(*self._tasks)

    def _abort(self) -> None:
        self._dispatcher.stop()
        self._ended.set()

    def _read(self) -> None:
        # The loop may be closed by the time that a last line arrives.
        with suppress(RuntimeError), open(self._input, "rb") as lines:
            with suppress(OSError):
                while line := lines.readline(limits.REQUEST_BYTES + 1):
                    if len(line) > limits.REQUEST_BYTES and not line.endswith(b"\n"):
                        while (rest := lines.readline(limits.MIB)) and not rest.endswith(b"\n"):
                            pass
                        self._loop.call_soon_threadsafe(self._write, jsonrpc.too_large().response())
                    elif not line.isspace():
                        self._loop.call_soon_threadsafe(self._start, line)
            self._loop.call_soon_threadsafe(self._ended.set)

    def _start(self, line: bytes) -> None:
        task = self._loop.create_task(self._answer(line))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _answer(self, line: bytes) -> None:
        reply = await self._dispatcher.handle(line, self._peer)
        if reply.body is not None:
            self._write(reply.body)

    def _write(self, message: object) -> None:
        data = memoryview(jsonrpc.encode(message) + b"\n")
        try:
            while data:
                select.select([], [self._output], [])
                data = data[os.write(self._output, data) :]
        except OSError:
            self._abort()


def _claim_standard_streams() -> tuple[int, int]:
    """Private copies of stdin and stdout. Everyone else finds stdin empty, and prints to the log."""
    sys.stdout.flush()
    private = os.dup(0), os.dup(1)
    log = os.dup(2)
    noise, sink = os.pipe()
    empty = os.open(os.devnull, os.O_RDONLY)
    for source, target in ((empty, 0), (sink, 1), (sink, 2)):
        os.dup2(source, target)
    os.close(empty)
    os.close(sink)
    threading.Thread(target=_forward, args=(noise, log), daemon=True).start()
    return private


def _forward(source: int, log: int) -> None:
    """Copies to the real stderr what it can take at once, and drops the rest."""
    while chunk := os.read(source, select.PIPE_BUF):
        with suppress(OSError):
            if select.select([], [log], [], 0)[1]:
                os.write(log, chunk)
