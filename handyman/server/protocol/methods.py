"""The MCP methods that the server answers, as a table."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from handyman.registry.registry import Registry
from handyman.runtime import revisions
from handyman.runtime.jsonrpc import INVALID_PARAMS, RpcError, as_id, notification
from handyman.server.protocol import prompts, resources
from handyman.server.protocol.exchange import Exchange, Peer, Result
from handyman.services import no_progress
from handyman.text.encoding import printable

CAPABILITIES: Result = {"tools": {}, "resources": {}, "prompts": {}}


@dataclass(frozen=True)
class Method:
    answer: Callable[[Exchange], Awaitable[Result]]
    legacy: bool = True
    modern: bool = True
    cacheable: bool = False
    """True if a modern result of this method must carry cache hints."""


async def _initialize(exchange: Exchange) -> Result:
    wanted = exchange.request.params.get("protocolVersion")
    version = exchange.peer.negotiated = wanted if wanted in revisions.LEGACY else revisions.LEGACY[-1]
    return {"protocolVersion": version, "capabilities": CAPABILITIES, "serverInfo": revisions.SERVER_INFO}


async def _discover(exchange: Exchange) -> Result:
    return {"supportedVersions": revisions.SUPPORTED, "capabilities": CAPABILITIES}


async def _ping(exchange: Exchange) -> Result:
    return {}


async def _list_tools(exchange: Exchange) -> Result:
    # The list is always one page, because real clients do not follow a cursor.
    exchange.refuse_cursor()
    await exchange.services.use(Registry).ready()
    return {"tools": exchange.view.listing}


async def _call_tool(exchange: Exchange) -> Result:
    params = exchange.request.params
    name, arguments = params.get("name"), params.get("arguments")
    if not isinstance(name, str):
        raise RpcError(INVALID_PARAMS, 'tools/call needs the tool\'s "name" as a string.')
    if arguments is not None and not isinstance(arguments, dict):
        raise RpcError(INVALID_PARAMS, '"arguments" must be an object.')
    token = as_id(exchange.request.meta.get("progressToken"))
    reporter = None if token is None else _ProgressReporter(token, exchange.peer)
    try:
        registry = exchange.services.use(Registry)
        result = await registry.call(name, arguments or {}, exchange.peer.tools, reporter or no_progress)
    finally:
        if reporter:
            reporter.close()
    return {**result, "content": [revisions.block_for(b, exchange.revision) for b in result["content"]]}


class _ProgressReporter:
    """Keeps the protocol's rules, whatever a handler does: progress rises, and ends before the response."""

    def __init__(self, token: str | int, peer: Peer) -> None:
        self._token = token
        self._peer = peer
        self._loop = asyncio.get_running_loop()
        self._pending: list[Result] = []
        self._last = -math.inf

    def __call__(self, done: float, total: float | None = None, message: str | None = None) -> None:
        if not self._last < done < math.inf:
            return
        self._last = done
        params = {"progressToken": self._token, "progress": done, "total": total}
        params["message"] = printable(message) if message else None
        self._pending.append({key: value for key, value in params.items() if value is not None})
        self._loop.call_soon_threadsafe(self._flush)

    def close(self) -> None:
        self._flush()
        self._last = math.inf

    def _flush(self) -> None:
        while self._pending and self._last < math.inf:
            self._peer.notify(notification("notifications/progress", self._pending.pop(0)))


METHODS = {
    "initialize": Method(_initialize, modern=False),
    "ping": Method(_ping, modern=False),
    "server/discover": Method(_discover, legacy=False, cacheable=True),
    "tools/list": Method(_list_tools, cacheable=True),
    "tools/call": Method(_call_tool),
    "resources/list": Method(resources.list_resources, cacheable=True),
    "resources/templates/list": Method(resources.list_templates, cacheable=True),
    "resources/read": Method(resources.read_resource, cacheable=True),
    "prompts/list": Method(prompts.list_prompts, cacheable=True),
    "prompts/get": Method(prompts.get_prompt),
}
