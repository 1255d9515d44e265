"""`POST /mcp`. It is raw ASGI because it must choose between JSON and a stream while the call runs."""

import asyncio
import secrets
from urllib.parse import parse_qs

from starlette.types import Receive, Scope, Send

from handyman import limits
from handyman.protocol.dispatcher import Dispatcher, Reply
from handyman.protocol.peer import Peer
from handyman.transport.asgi import headers_of, respond
from handyman.wire import jsonrpc
from handyman.wire.jsonrpc import Message, RpcError

# Clients give up after 30 seconds of silence, and proxies often sooner.
STREAM_AFTER_SECONDS = 3.0
KEEP_ALIVE_SECONDS = 5.0

_STREAM_HEADERS = [
    (b"content-type", b"text/event-stream"),
    (b"cache-control", b"no-cache"),
    (b"x-accel-buffering", b"no"),
]


class McpEndpoint:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "POST":
            refusal = RpcError(jsonrpc.INVALID_REQUEST, "This is an MCP endpoint: POST JSON-RPC to it.")
            return await respond(send, 405, refusal.response(), [(b"allow", b"POST")])
        try:
            body = await _read_body(receive)
        except RpcError as error:
            return await respond(send, error.status, error.response())
        call = _Call(scope, receive, send)
        return await call.answer(asyncio.create_task(self._dispatcher.handle(body, call.peer)))


class _Call:
    """One request's way back to its client."""

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._receive = receive
        self._send = send
        headers = headers_of(scope)
        query = scope["query_string"]
        tools = ",".join(parse_qs(query.decode("latin-1")).get("tools", ())) if query else ""
        client = headers.get("mcp-session-id") or (scope.get("client") or ("",))[0]
        self.peer = Peer(self._notify, client, headers, tools)
        self._may_stream = "text/event-stream" in headers.get("accept", "")
        self._streaming = False
        self._notifications: list[Message] = []
        self._news: asyncio.Event | None = None

    async def answer(self, task: asyncio.Task[Reply]) -> None:
        # A trivial call ends within one turn of the loop, and need not pay for timers and watchers.
        await asyncio.sleep(0)
        if not task.done():
            await self._accompany(task)
        reply = task.result()
        if self._streaming or self._notifications:
            return await self._stream(self._events(reply.body), last=True)
        # The id only tells one client's cancellations from another's, so nothing is stored for it.
        session = [(b"mcp-session-id", secrets.token_hex(16).encode())] if self.peer.negotiated else None
        return await respond(self._send, reply.status, reply.body, session)

    def _notify(self, message: Message) -> None:
        if self._may_stream:
            self._notifications.append(message)
            if self._news:
                self._news.set()

    async def _accompany(self, task: asyncio.Task[Reply]) -> None:
        """Until the task ends: pass on its notifications, and show that the server is alive."""
        loop = asyncio.get_running_loop()
        news = self._news = asyncio.Event()
        task.add_done_callback(lambda _: news.set())
        # In the legacy era a client may hang up and still want its call to finish.
        watcher = asyncio.create_task(self._cancel_on_hang_up(task)) if self.peer.modern else None
        try:
            while not task.done():
                if not self._notifications:
                    timer = loop.call_later(
                        KEEP_ALIVE_SECONDS if self._streaming else STREAM_AFTER_SECONDS, news.set
                    )
                    await news.wait()
                    timer.cancel()
                news.clear()
                if self._may_stream and not task.done():
                    await self._stream(self._events(None) or b": keep-alive\n\n")
        finally:
            if watcher:
                watcher.cancel()

    async def _cancel_on_hang_up(self, task: asyncio.Task[Reply]) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass
        task.cancel()

    def _events(self, response: Message | list[Message] | None) -> bytes:
        messages, self._notifications = self._notifications, []
        messages += [response] if isinstance(response, dict) else response or []
        return b"".join(b"data: %b\n\n" % jsonrpc.encode(message) for message in messages)

    async def _stream(self, data: bytes, *, last: bool = False) -> None:
        if not self._streaming:
            self._streaming = True
            await self._send({"type": "http.response.start", "status": 200, "headers": _STREAM_HEADERS})
        await self._send({"type": "http.response.body", "body": data, "more_body": not last})


async def _read_body(receive: Receive) -> bytes:
    chunks, total = [], 0
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise RpcError(jsonrpc.PARSE_ERROR, "The request was cut short.", 400)
        chunks.append(message.get("body", b""))
        total += len(chunks[-1])
        if total > limits.REQUEST_BYTES:
            raise jsonrpc.too_large()
        if not message.get("more_body"):
            return b"".join(chunks)
