"""`POST /mcp`. It is raw ASGI because it must choose between JSON and a stream while the call runs."""

import asyncio
import secrets
from contextlib import suppress
from urllib.parse import parse_qs

from starlette.types import Receive, Scope, Send

from handyman import limits
from handyman.runtime import jsonrpc
from handyman.runtime.jsonrpc import Message, RpcError
from handyman.server.asgi import headers_of, respond
from handyman.server.protocol.dispatcher import Dispatcher
from handyman.server.protocol.peer import Peer

# Clients give up after 30 seconds of silence, and proxies often sooner.
STREAM_AFTER_SECONDS = 3.0
KEEP_ALIVE_SECONDS = 5.0
# Most calls end sooner, and need not pay for the tasks that stream and that watch the connection.
_QUICK_SECONDS = 0.05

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
        return await _Call(scope, receive, send).answer(self._dispatcher, body)


class _Call:
    """One request's way back to its client."""

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._receive = receive
        self._send = send
        headers = headers_of(scope)
        query = scope["query_string"]
        tools = ",".join(parse_qs(query.decode("latin-1")).get("tools", ())) if query else ""
        client = headers.get("mcp-session-id") or (scope.get("client") or ("",))[0]
        self._peer = Peer(self._notify, client, headers, tools)
        self._may_stream = "text/event-stream" in headers.get("accept", "")
        self._streaming = self._ended = False
        self._notifications: list[Message] = []
        # Only a slow call gets these two.
        self._companion: asyncio.Task[None] | None = None
        self._news: asyncio.Event

    async def answer(self, dispatcher: Dispatcher, body: bytes) -> None:
        timer = asyncio.get_running_loop().call_later(_QUICK_SECONDS, self._accompany, asyncio.current_task())
        try:
            reply = await dispatcher.handle(body, self._peer)
        finally:
            timer.cancel()
            self._ended = True
            if self._companion:
                # Not cancelled, since it may be in the middle of sending.
                self._news.set()
                await self._companion
        if self._streaming or self._notifications:
            return await self._stream(self._events(reply.body), last=True)
        # The id only tells one client's cancellations from another's, so nothing is stored for it.
        session = [(b"mcp-session-id", secrets.token_hex(16).encode())] if self._peer.negotiated else None
        return await respond(self._send, reply.status, reply.body, session)

    def _notify(self, message: Message) -> None:
        if self._may_stream:
            self._notifications.append(message)
            if self._companion:
                self._news.set()

    def _accompany(self, call: asyncio.Task[object] | None) -> None:
        """The call has turned out to be slow. It runs in the request's own task, which is `call`."""
        self._news = asyncio.Event()
        self._companion = asyncio.create_task(self._keep_in_touch())
        # In the legacy era a client may hang up and still want its call to finish.
        if call and self._peer.modern:
            watcher = asyncio.create_task(self._cancel_on_hang_up(call))
            self._companion.add_done_callback(lambda _: watcher.cancel())

    async def _keep_in_touch(self) -> None:
        """Until the call ends: pass on its notifications, and show that the server is alive."""
        while not self._ended:
            if not self._notifications:
                with suppress(TimeoutError):
                    async with asyncio.timeout(
                        KEEP_ALIVE_SECONDS if self._streaming else STREAM_AFTER_SECONDS
                    ):
                        await self._news.wait()
            self._news.clear()
            if self._may_stream and not self._ended:
                await self._stream(self._events(None) or b": keep-alive\n\n")

    async def _cancel_on_hang_up(self, call: asyncio.Task[object]) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass
        if not self._ended:
            call.cancel()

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
