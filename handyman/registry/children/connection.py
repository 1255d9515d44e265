"""The JSON-RPC connection to one process of a child server.

Invariant: every request ends, in its result or in a ToolError whose text continues "Server 'name' ...".
A connection that has ended stays so; a restart is a new one.
"""

import asyncio
import itertools
import logging
import re
import socket
from asyncio.subprocess import Process
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from handyman import limits
from handyman.errors import ToolError
from handyman.registry.children.mcp_config import Server
from handyman.runtime import jsonrpc
from handyman.runtime.jsonrpc import Message, RpcError
from handyman.services import Progress
from handyman.text.jsonfile import FINITE
from handyman.text.wording import shorten, size

log = logging.getLogger(__name__)

_CHUNK = 65536
_STDERR_KEPT = 2000
_EXIT_SECONDS = 5
_LINE_BYTES = 4 * limits.REQUEST_BYTES
_OPENING = re.compile(r'\{\s*"(?:jsonrpc|id|method|params|result|error)"')


class RefusedError(ToolError):
    """The child answered with a JSON-RPC error, so it is alive."""


@dataclass
class _Pending:
    response: asyncio.Future[Message | None]
    deadline: asyncio.TimerHandle
    progress: Progress | None


class Connection:
    def __init__(self, server: Server, process: Process, lifeline: socket.socket) -> None:
        self._server = server
        self._process = process
        self._lifeline = lifeline
        self._loop = asyncio.get_running_loop()
        self._ids = itertools.count(1)
        self._pending: dict[object, _Pending] = {}
        self._stderr = b""
        self.ending = ""
        """The reason why the connection ended. It is empty while the connection is open."""
        self.tools_changed = False
        self.gone = self._loop.create_task(self._run())
        """This task is done when no process of the child is left."""

    async def request(self, method: str, params: Message, progress: Progress | None = None) -> Message:
        if self.ending:
            raise ToolError(self.ending)
        number = next(self._ids)
        if progress:
            params = {**params, "_meta": {**params.get("_meta", {}), "progressToken": number}}
        pending = self._pending[number] = _Pending(self._loop.create_future(), self._deadline(), progress)
        self._send({**jsonrpc.notification(method, params), "id": number})
        try:
            response = await pending.response
        except asyncio.CancelledError:
            self.notify("notifications/cancelled", {"requestId": number})
            raise
        finally:
            self._pending.pop(number).deadline.cancel()
        if response is None:
            raise ToolError(self.ending)
        if isinstance(result := response.get("result"), dict):
            return result
        error = response.get("error") or "it sent no result"
        reason = error.get("message", error) if isinstance(error, dict) else error
        raise RefusedError(f"refused {method}: {shorten(str(reason), 2000).rstrip('.')}")

    def notify(self, method: str, params: Message) -> None:
        self._send(jsonrpc.notification(method, params))

    def close(self, ending: str, *, expected: bool = False) -> None:
        if self.ending:
            return
        self.ending = ending
        if not expected:
            said = self._stderr.decode(errors="replace").strip()
            log.warning("Server '%s' %s.%s", self._server.name, ending, said and f" Its last output:\n{said}")
        assert self._process.stdin
        self._process.stdin.close()
        self._lifeline.close()
        for pending in self._pending.values():
            if not pending.response.done():
                pending.response.set_result(None)

    def _deadline(self) -> asyncio.TimerHandle:
        seconds = self._server.timeout
        return self._loop.call_later(seconds, self.close, f"gave no answer in {seconds:g} s, and was stopped")

    def _send(self, message: Message) -> None:
        assert self._process.stdin
        # There is no need to drain, since a child that does not read times out like any other that hangs.
        if not self.ending and not self._process.stdin.is_closing():
            self._process.stdin.write(jsonrpc.encode(message) + b"\n")

    async def _run(self) -> None:
        stderr_reader = self._loop.create_task(self._read_stderr())
        try:
            await self._read_stdout()
            with suppress(TimeoutError):
                async with asyncio.timeout(_EXIT_SECONDS):
                    await self._process.wait()
                    await asyncio.wait([stderr_reader])
            code = self._process.returncode
            self.close("closed its output" if code is None else f"exited with code {code}")
            await self._process.wait()
        finally:
            self.close("was stopped", expected=True)
            stderr_reader.cancel()

    async def _read_stdout(self) -> None:
        assert self._process.stdout
        reader = MessageReader()
        while chunk := await self._process.stdout.read(_CHUNK):
            try:
                for message in () if self.ending else reader.feed(chunk):
                    self._receive(message)
            except ValueError:
                self.close(f"sent a line of over {size(_LINE_BYTES)}, and was stopped")
            # A read that finds data waiting does not yield, and a flood must not stall other calls.
            await asyncio.sleep(0)

    async def _read_stderr(self) -> None:
        assert self._process.stderr
        while chunk := await self._process.stderr.read(_CHUNK):
            self._stderr = (self._stderr + chunk)[-_STDERR_KEPT:]

    def _receive(self, message: Message) -> None:
        try:
            request = jsonrpc.read_request(message)
        except RpcError:
            return
        if request is None:
            pending = self._pending.get(jsonrpc.id_of(message))
            if pending and not pending.response.done():
                pending.response.set_result(message)
        elif request.id is not None and request.method == "ping":
            self._send({"jsonrpc": "2.0", "id": request.id, "result": {}})
        elif request.id is not None:
            self._send(
                RpcError(jsonrpc.METHOD_NOT_FOUND, "This client offers no such thing.").response(request.id)
            )
        elif request.method == "notifications/progress":
            self._report(request.params)
        elif request.method == "notifications/tools/list_changed":
            self.tools_changed = True

    def _report(self, params: dict[str, Any]) -> None:
        pending = self._pending.get(jsonrpc.as_id(params.get("progressToken")))
        done, total, text = params.get("progress"), params.get("total"), params.get("message")
        if pending and pending.progress and isinstance(done, int | float):
            pending.deadline.cancel()
            pending.deadline = self._deadline()
            pending.progress(
                done, total if type(total) in (int, float) else None, text if isinstance(text, str) else None
            )


class MessageReader:
    """Finds the JSON-RPC messages in a child's output, among whatever else it prints."""

    def __init__(self) -> None:
        self._partial = bytearray()

    def feed(self, chunk: bytes) -> Iterator[Message]:
        """Yield the messages that `chunk` completes. Raise ValueError for a line that is too long."""
        self._partial += chunk
        if len(self._partial) > _LINE_BYTES:
            raise ValueError("the line is too long")
        if b"\n" in chunk:
            *lines, self._partial = self._partial.split(b"\n")
            yield from filter(None, (_message(line) for line in lines if b'"jsonrpc"' in line))


def _message(line: bytearray) -> Message | None:
    text = line.decode(errors="replace").rstrip()
    # Other output that lacks a line break ends up on the same line, in front of the next message.
    for start in (0, *(opening.start() for opening in itertools.islice(_OPENING.finditer(text), 8))):
        try:
            value, end = FINITE.raw_decode(text, start)
        except (ValueError, RecursionError):
            continue
        if end == len(text) and isinstance(value, dict) and "jsonrpc" in value:
            return value
    return None
