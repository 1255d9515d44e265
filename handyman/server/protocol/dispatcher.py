"""Takes a message's bytes and gives the reply. Both transports share it.

Invariants: each request gets exactly one response, unless its client cancelled it. No input raises.
The only state is the set of requests in flight, which cancellation and shutdown need.
"""

import asyncio
import logging
from typing import Any, NamedTuple

from handyman import limits
from handyman.errors import HandymanError
from handyman.registry.catalogue import UnknownNameError
from handyman.runtime import jsonrpc, revisions
from handyman.runtime.jsonrpc import Message, Request, RequestId, RpcError
from handyman.server.protocol.exchange import Exchange, Peer
from handyman.server.protocol.methods import METHODS
from handyman.services import Services
from handyman.text.wording import shorten

log = logging.getLogger(__name__)


class Reply(NamedTuple):
    body: Message | list[Message] | None
    """The response, a batch of them, or None when none is due."""
    status: int = 200


_SILENCE = Reply(None, 202)


class Dispatcher:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._in_flight: dict[asyncio.Task[Any], tuple[str, RequestId]] = {}
        self._stopping = False

    async def handle(self, raw: bytes, peer: Peer) -> Reply:
        """Answer a message. Run this in a task of its own, since a request is cancelled through its task."""
        message = None
        try:
            message = jsonrpc.parse(raw)
            if jsonrpc.is_too_deep(message):
                raise jsonrpc.too_deep()
            return await (
                self._batch(message, peer) if isinstance(message, list) else self._one(message, peer)
            )
        except RpcError as error:
            return Reply(error.response(jsonrpc.id_of(message)), error.status)

    def stop(self) -> None:
        """End every request in flight, and refuse new ones."""
        self._stopping = True
        for task in self._in_flight:
            task.cancel()

    async def _batch(self, messages: list[Any], peer: Peer) -> Reply:
        revision = (peer.headers or {}).get("mcp-protocol-version") or peer.negotiated or revisions.ASSUMED
        if revision != revisions.WITH_BATCHES:
            raise RpcError(jsonrpc.INVALID_REQUEST, f"Only {revisions.WITH_BATCHES} has batches.", 400)
        if not 0 < len(messages) <= limits.CALLS_IN_FLIGHT:
            raise RpcError(
                jsonrpc.INVALID_REQUEST, f"A batch holds 1 to {limits.CALLS_IN_FLIGHT} messages.", 400
            )
        replies = await asyncio.gather(*(self._one(message, peer, in_batch=True) for message in messages))
        responses = [reply.body for reply in replies if isinstance(reply.body, dict)]
        return Reply(responses) if responses else _SILENCE

    async def _one(self, message: object, peer: Peer, *, in_batch: bool = False) -> Reply:
        try:
            request = jsonrpc.read_request(message)
            if request is None:
                return _SILENCE
            if request.id is None:
                if request.method == "notifications/cancelled":
                    self._cancel(peer.scope, request.params.get("requestId"))
                return _SILENCE
            if in_batch and (request.method == "initialize" or revisions.META_VERSION in request.meta):
                raise RpcError(jsonrpc.INVALID_REQUEST, "This request cannot be part of a batch.")
            return await self._tracked(request, request.id, peer)
        except Exception as error:
            failure = _as_rpc_error(error)
            return Reply(failure.response(jsonrpc.id_of(message)), failure.status)

    async def _tracked(self, request: Request, request_id: RequestId, peer: Peer) -> Reply:
        if len(self._in_flight) >= limits.CALLS_IN_FLIGHT:
            busy = f"The server is at its limit of {limits.CALLS_IN_FLIGHT} calls in flight. Try again soon."
            raise RpcError(jsonrpc.BUSY, busy)
        task = asyncio.current_task()
        assert task is not None
        self._in_flight[task] = (peer.scope, request_id)
        try:
            if not self._stopping:
                return Reply(
                    {"jsonrpc": "2.0", "id": request_id, "result": await self._answer(request, peer)}
                )
        except asyncio.CancelledError:
            task.uncancel()
            if not self._stopping:
                return _SILENCE
        finally:
            del self._in_flight[task]
        raise RpcError(jsonrpc.BUSY, "The server is shutting down, so the call was stopped.")

    async def _answer(self, request: Request, peer: Peer) -> dict[str, Any]:
        revision = revisions.revision_of(request, peer.headers, peer.negotiated)
        modern = revision == revisions.MODERN
        method = METHODS.get(request.method)
        if method is None or (modern and not method.modern):
            # A legacy client would read 404 as the end of its session.
            status = 404 if modern else 200
            raise RpcError(jsonrpc.METHOD_NOT_FOUND, f"Method not found: {shorten(request.method)}.", status)
        result = await method.answer(Exchange(request, revision, peer, self._services))
        return revisions.modern_result(result, cacheable=method.cacheable) if modern else result

    def _cancel(self, scope: str, request_id: object) -> None:
        tasks = [task for task, key in self._in_flight.items() if key == (scope, jsonrpc.as_id(request_id))]
        # Clients without a session can share an id, and stopping the wrong one's call is the greater harm.
        if len(tasks) == 1:
            tasks[0].cancel()


def _as_rpc_error(error: Exception) -> RpcError:
    if isinstance(error, RpcError):
        return error
    if isinstance(error, UnknownNameError):
        return RpcError(jsonrpc.INVALID_PARAMS, str(error))
    if isinstance(error, HandymanError):
        return RpcError(jsonrpc.INTERNAL_ERROR, str(error))
    log.error("A request raised", exc_info=error)
    return RpcError(jsonrpc.INTERNAL_ERROR, "Internal error. The server's log has more.")
