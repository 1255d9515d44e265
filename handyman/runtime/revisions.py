"""What differs between the five revisions of MCP.

The four legacy revisions open with `initialize`. In the modern one there is no handshake, and each
request describes itself. The era is decided for each message, so both can share a connection.
"""

import base64
from collections.abc import Mapping
from typing import Any

from handyman import __version__, content
from handyman.runtime.jsonrpc import HEADER_MISMATCH, INVALID_PARAMS, UNSUPPORTED_VERSION, Request, RpcError
from handyman.text.wording import shorten

LEGACY = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
MODERN = "2026-07-28"
SUPPORTED = (MODERN, *reversed(LEGACY))
WITH_BATCHES = "2025-03-26"
ASSUMED = "2025-03-26"
"""The revision of a client that has not named one."""

SERVER_INFO = {"name": "handyman", "version": __version__}
META_VERSION = "io.modelcontextprotocol/protocolVersion"
META_CAPABILITIES = "io.modelcontextprotocol/clientCapabilities"
META_SERVER = "io.modelcontextprotocol/serverInfo"

_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_BLOCK_SINCE = {"audio": "2025-03-26", "resource_link": "2025-06-18"}


def revision_of(request: Request, headers: Mapping[str, str] | None, negotiated: str | None) -> str:
    """Return the request's revision. Raises RpcError for a modern request that is not well described."""
    header = headers.get("mcp-protocol-version") if headers else None
    claims_modern = META_VERSION in request.meta or request.method == "server/discover"
    if not claims_modern and (header is None or header in LEGACY):
        return header or negotiated or ASSUMED
    version = request.meta.get(META_VERSION)
    if not isinstance(version, str) or not isinstance(request.meta.get(META_CAPABILITIES), dict):
        raise RpcError(
            INVALID_PARAMS,
            f"A {MODERN} request needs {META_VERSION} and {META_CAPABILITIES} in params._meta. "
            f"The other revisions served are {', '.join(LEGACY)}.",
            400,
        )
    if headers is not None:
        _check_headers(request, headers, version)
    if version != MODERN:
        data = {"supported": [MODERN], "requested": version}
        raise RpcError(UNSUPPORTED_VERSION, f"Unsupported protocol version {shorten(version)}.", 400, data)
    return MODERN


def modern_result(result: dict[str, Any], *, cacheable: bool) -> dict[str, Any]:
    # A toolbox or a note can change at any moment, so nothing stays fresh.
    cache = {"ttlMs": 0, "cacheScope": "private"} if cacheable else {}
    return {"resultType": "complete", **result, **cache, "_meta": {META_SERVER: SERVER_INFO}}


def block_for(block: dict[str, Any], revision: str) -> dict[str, Any]:
    """Return the block, or a description of it for a client whose revision would reject its type."""
    if revision >= _BLOCK_SINCE.get(block["type"], ""):
        return block
    return content.text(f"[{block['type']}: {block.get('uri') or block.get('mimeType')}]")


def _check_headers(request: Request, headers: Mapping[str, str], version: str) -> None:
    expected: dict[str, object] = {"MCP-Protocol-Version": version, "Mcp-Method": request.method}
    if request.method in _NAMED_BY:
        expected["Mcp-Name"] = request.params.get(_NAMED_BY[request.method])
    for name, value in expected.items():
        given = headers.get(name.lower())
        if (_unwrapped(given) if given and name == "Mcp-Name" else given) != value:
            problem = "is missing" if given is None else "does not match the request's body"
            raise RpcError(HEADER_MISMATCH, f"The {name} header {problem}.", 400)


def _unwrapped(value: str) -> str | None:
    if not (value.startswith("=?base64?") and value.endswith("?=")):
        return value
    try:
        return base64.b64decode(value[9:-2], validate=True).decode()
    except ValueError:
        return None
