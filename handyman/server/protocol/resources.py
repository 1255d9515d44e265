"""Notes and issues as MCP resources. A client gets a kind only if it may call the tool that reads it."""

import re
from dataclasses import asdict

from handyman.features.memory import uris
from handyman.runtime import revisions
from handyman.runtime.jsonrpc import INVALID_PARAMS, RpcError
from handyman.runtime.threads import in_thread
from handyman.server.protocol.exchange import Exchange, Result
from handyman.text.encoding import printable
from handyman.text.wording import shorten

_READ_BY = {"notes": "query_context", "issues": "get_issue_details"}
_TEXT = {"mimeType": "text/plain"}
_PAGE = 500
_LEGACY_NOT_FOUND = -32002


async def list_resources(exchange: Exchange) -> Result:
    cursor = exchange.request.params.get("cursor") or "0"
    if not isinstance(cursor, str) or not re.fullmatch("[0-9]{1,12}", cursor):
        raise RpcError(INVALID_PARAMS, "Unknown cursor.")
    kinds = _kinds(exchange)
    found = await in_thread(uris.listed, exchange.services, kinds, int(cursor), _PAGE + 1) if kinds else []
    more = {"nextCursor": str(int(cursor) + _PAGE)} if len(found) > _PAGE else {}
    return {"resources": [asdict(resource) | _TEXT for resource in found[:_PAGE]], **more}


async def list_templates(exchange: Exchange) -> Result:
    exchange.refuse_cursor()
    templates = [
        {"uriTemplate": f"handyman://{kind}/{{project}}/{{key}}", "name": kind.removesuffix("s"), **_TEXT}
        for kind in _kinds(exchange)
    ]
    return {"resourceTemplates": templates}


async def read_resource(exchange: Exchange) -> Result:
    uri = exchange.request.params.get("uri")
    if not isinstance(uri, str):
        raise RpcError(INVALID_PARAMS, 'resources/read needs a "uri" as a string.')
    text = await in_thread(uris.read, exchange.services, _kinds(exchange), printable(uri))
    if text is None:
        code = INVALID_PARAMS if exchange.revision == revisions.MODERN else _LEGACY_NOT_FOUND
        raise RpcError(code, f"Resource not found: {shorten(uri, 200)}", data={"uri": uri})
    return {"contents": [{"uri": uri, **_TEXT, "text": text}]}


def _kinds(exchange: Exchange) -> list[str]:
    permitted = exchange.view.callable
    return [kind for kind, tool in _READ_BY.items() if tool in permitted]
