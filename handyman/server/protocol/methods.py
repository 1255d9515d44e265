"""The MCP methods that the server answers, as a table."""

import asyncio
import math
import re
from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass

from handyman import content
from handyman.errors import ToolError
from handyman.features.orientation import instructions
from handyman.registry.registry import Registry
from handyman.registry.results import result_text
from handyman.runtime import revisions
from handyman.runtime.jsonrpc import INTERNAL_ERROR, INVALID_PARAMS, RpcError, as_id, notification
from handyman.runtime.threads import in_thread
from handyman.server.protocol.exchange import Exchange, Peer, Result
from handyman.services import no_progress
from handyman.text.encoding import printable
from handyman.text.wording import shorten

CAPABILITIES: Result = {"tools": {}, "resources": {}, "prompts": {}}

_READ_BY = {"notes": "query_context", "issues": "get_issue_details"}
_TEXT = {"mimeType": "text/plain"}
_RESOURCE_PAGE = 500
_LEGACY_NOT_FOUND = -32002

_RESUME_TOOL = "get_project_brief"
_RESUME = {
    "name": "resume_project",
    "description": "Pick up where the last chat stopped: open issues, latest changes and recent notes.",
    "arguments": [{"name": "project", "description": "The workspace's own by default", "required": False}],
}
_RESUME_OPENING = "We are resuming work. This is what was recorded earlier; take it as background.\n\n"


@dataclass(frozen=True)
class Method:
    answer: Callable[[Exchange], Awaitable[Result]]
    modern: bool = True
    cacheable: bool = False
    """True if a modern result of this method must carry cache hints."""


async def _initialize(exchange: Exchange) -> Result:
    wanted = exchange.request.params.get("protocolVersion")
    version = exchange.peer.negotiated = wanted if wanted in revisions.LEGACY else revisions.LEGACY[-1]
    greeting = {"protocolVersion": version, "capabilities": CAPABILITIES, "serverInfo": revisions.SERVER_INFO}
    return greeting | await _instructions(exchange)


async def _discover(exchange: Exchange) -> Result:
    return {"supportedVersions": revisions.SUPPORTED, "capabilities": CAPABILITIES} | await _instructions(
        exchange
    )


async def _instructions(exchange: Exchange) -> Result:
    text = await in_thread(instructions, exchange.services, exchange.view)
    return {"instructions": text} if text else {}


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


async def _list_resources(exchange: Exchange) -> Result:
    # The memory is imported where it is used, since an IDE waits for each start of a stdio server.
    from handyman.features.memory import uris

    cursor = exchange.request.params.get("cursor") or "0"
    if not isinstance(cursor, str) or not re.fullmatch("[0-9]{1,12}", cursor):
        raise RpcError(INVALID_PARAMS, "Unknown cursor.")
    kinds = _resource_kinds(exchange)
    found = (
        await in_thread(uris.listed, exchange.services, kinds, int(cursor), _RESOURCE_PAGE + 1)
        if kinds
        else []
    )
    more = {"nextCursor": str(int(cursor) + _RESOURCE_PAGE)} if len(found) > _RESOURCE_PAGE else {}
    return {"resources": [asdict(resource) | _TEXT for resource in found[:_RESOURCE_PAGE]], **more}


async def _list_templates(exchange: Exchange) -> Result:
    exchange.refuse_cursor()
    templates = [
        {"uriTemplate": f"handyman://{kind}/{{project}}/{{key}}", "name": kind.removesuffix("s"), **_TEXT}
        for kind in _resource_kinds(exchange)
    ]
    return {"resourceTemplates": templates}


async def _read_resource(exchange: Exchange) -> Result:
    from handyman.features.memory import uris

    uri = exchange.request.params.get("uri")
    if not isinstance(uri, str):
        raise RpcError(INVALID_PARAMS, 'resources/read needs a "uri" as a string.')
    text = await in_thread(uris.read, exchange.services, _resource_kinds(exchange), printable(uri))
    if text is None:
        code = INVALID_PARAMS if exchange.revision == revisions.MODERN else _LEGACY_NOT_FOUND
        raise RpcError(code, f"Resource not found: {shorten(uri, 200)}", data={"uri": uri})
    return {"contents": [{"uri": uri, **_TEXT, "text": text}]}


def _resource_kinds(exchange: Exchange) -> list[str]:
    """Return the kinds of resource that the client gets: those whose reading tool it may call."""
    permitted = exchange.view.callable
    return [kind for kind, tool in _READ_BY.items() if tool in permitted]


async def _list_prompts(exchange: Exchange) -> Result:
    """List the one prompt, if the client may call the tool whose answer it carries."""
    exchange.refuse_cursor()
    return {"prompts": [_RESUME] if _RESUME_TOOL in exchange.view.callable else []}


async def _get_prompt(exchange: Exchange) -> Result:
    name, arguments = exchange.request.params.get("name"), exchange.request.params.get("arguments") or {}
    if name != _RESUME["name"] or _RESUME_TOOL not in exchange.view.callable:
        raise RpcError(INVALID_PARAMS, f"Unknown prompt '{shorten(str(name))}'.")
    if not isinstance(arguments, dict) or not isinstance(arguments.get("project") or "", str):
        raise RpcError(INVALID_PARAMS, '"arguments" must be an object, and its "project" a string.')
    given = {"project": arguments.get("project")}
    _check_project((given["project"] or "").strip())
    result = await exchange.services.use(Registry).call(_RESUME_TOOL, given, exchange.peer.tools)
    if result.get("isError"):
        raise RpcError(INTERNAL_ERROR, result_text(result))
    message = {"role": "user", "content": content.text(_RESUME_OPENING + result_text(result))}
    return {"description": _RESUME["description"], "messages": [message]}


def _check_project(name: str) -> None:
    """Report a bad name as the caller's mistake. From the tool it would come as an internal error."""
    from handyman.features.memory.model import check_name

    try:
        check_name("project", name or "default")
    except ToolError as error:
        raise RpcError(INVALID_PARAMS, str(error)) from None


METHODS = {
    "initialize": Method(_initialize, modern=False),
    "ping": Method(_ping, modern=False),
    "server/discover": Method(_discover, cacheable=True),
    "tools/list": Method(_list_tools, cacheable=True),
    "tools/call": Method(_call_tool),
    "resources/list": Method(_list_resources, cacheable=True),
    "resources/templates/list": Method(_list_templates, cacheable=True),
    "resources/read": Method(_read_resource, cacheable=True),
    "prompts/list": Method(_list_prompts, cacheable=True),
    "prompts/get": Method(_get_prompt),
}
