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
from contextlib import closing, suppress

from handyman.runtime import jsonrpc
from handyman.server.pipes import LineReader, Writer
from handyman.server.protocol.dispatcher import Dispatcher
from handyman.server.protocol.exchange import Peer
from handyman.services import Services

# `echo '{...}' | handyman --stdio` closes its end at once, and still wants the answer.
_GRACE_SECONDS = 2.0


async def serve_stdio(services: Services) -> None:
    """Serve until the input ends or a signal arrives."""
    await _Connection(Dispatcher(services)).serve()


class _Connection:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._loop = asyncio.get_running_loop()
        self._peer = Peer(self._write)
        self._tasks: set[asyncio.Task[None]] = set()
        self._ended, self._aborted = asyncio.Event(), asyncio.Event()
        source, sink = _claim_standard_streams()
        self._reader = LineReader(source, self._start, self._ended.set)
        self._writer = Writer(sink, self._abort)

    async def serve(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            self._loop.add_signal_handler(number, self._abort)
        with closing(self._writer):
            with closing(self._reader):
                await self._ended.wait()
            if self._tasks:
                await asyncio.wait(self._tasks, timeout=_GRACE_SECONDS)
            self._dispatcher.stop()
            await asyncio.gather(*self._tasks)
            await self._send_the_rest()

    async def _send_the_rest(self) -> None:
        """Wait until a slow reader has all its answers. After a signal, wait only briefly."""
        drained = self._loop.create_task(self._writer.drained.wait())
        aborted = self._loop.create_task(self._aborted.wait())
        await asyncio.wait([drained, aborted], return_when=asyncio.FIRST_COMPLETED)
        await asyncio.wait([drained], timeout=_GRACE_SECONDS)

    def _abort(self) -> None:
        self._dispatcher.stop()
        self._ended.set()
        self._aborted.set()

    def _start(self, line: bytes | None) -> None:
        if line is None:
            self._write(jsonrpc.too_large().response())
        elif line and not line.isspace():
            task = self._loop.create_task(self._answer(line))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _answer(self, line: bytes) -> None:
        reply = await self._dispatcher.handle(line, self._peer)
        if reply.body is not None:
            self._write(reply.body)

    def _write(self, message: object) -> None:
        self._writer.write(jsonrpc.encode(message) + b"\n")


def _claim_standard_streams() -> tuple[int, int]:
    """Return private copies of stdin and stdout. Other code then finds stdin empty, and prints to the log."""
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
    """Copy to the real stderr what it can take at once, and drop the rest."""
    while chunk := os.read(source, select.PIPE_BUF):
        with suppress(OSError):
            if select.select([], [log], [], 0)[1]:
                os.write(log, chunk)
