"""Who may talk to the server: Origin, Host, CORS and the Bearer token.

Invariants: a web page from elsewhere gets nothing, even through DNS rebinding. A request that arrives
on an address other than loopback needs the token, however the server was started. The dashboard never
gets CORS, and checks its own origin and login, which open nothing else.
"""

import hmac
import ipaddress
import secrets
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from handyman.errors import ConfigError, explain
from handyman.runtime.jsonrpc import REFUSED, RpcError
from handyman.server.asgi import Headers, headers_of, respond, route_path
from handyman.settings.schema import Settings
from handyman.settings.state import state_path, write_private
from handyman.text.wording import shorten

_OPEN_PATHS = {"/health"}
_PREFLIGHT: Headers = [
    (b"access-control-allow-methods", b"GET, POST, DELETE, OPTIONS"),
    (b"access-control-allow-private-network", b"true"),
    (b"access-control-max-age", b"7200"),
]
_REQUEST_HEADERS = (
    "content-type, authorization, mcp-protocol-version, mcp-session-id, mcp-method, mcp-name, last-event-id"
)


@lru_cache(maxsize=64)
def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def access_token(settings: Settings) -> str | None:
    """The operator's token; else, off loopback, one that is generated once and kept."""
    if settings.token or is_loopback(settings.host):
        return settings.token
    try:
        path = state_path(settings, "token")
        write_private(path, secrets.token_urlsafe(24).encode(), replace=False)
        token = path.read_text("ascii", "ignore").strip()
    except OSError as error:
        raise ConfigError(f"MCP_STATE_DIR: cannot keep a token there: {explain(error)}.") from None
    if not token:
        raise ConfigError(f"{path} is empty. Delete it, or set MCP_TOKEN.")
    return token


def is_dashboard(path: str) -> bool:
    return path in ("/", "/ui") or path.startswith("/ui/")


class AccessGuard:
    """ASGI middleware around every route."""

    def __init__(self, app: ASGIApp, settings: Settings, token: str | None) -> None:
        self._app = app
        self._token = token
        self._origins = settings.allowed_origins
        self._hosts = {host.lower() for host in settings.allowed_hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers = headers_of(scope)
        path = route_path(scope)
        dashboard = is_dashboard(path)
        origin = None if dashboard else headers.get("origin")
        try:
            if origin is not None:
                self._check_origin(origin)
                send = _with_cors(send, origin)
                if scope["method"] == "OPTIONS":
                    # A browser sends no token with a preflight.
                    wanted = headers.get("access-control-request-headers")
                    allowed = ", ".join(filter(None, [_REQUEST_HEADERS, wanted])).encode("latin-1")
                    fields = [*_PREFLIGHT, (b"access-control-allow-headers", allowed)]
                    return await respond(send, 204, None, fields)
            if self._token is None:
                self._check_local(scope, headers.get("host"))
            elif not dashboard and path not in _OPEN_PATHS:
                self._check_token(headers, self._token)
        except RpcError as refusal:
            challenge = [(b"www-authenticate", b"Bearer")] if refusal.status == 401 else []
            return await respond(send, refusal.status, refusal.response(), challenge)
        return await self._app(scope, receive, send)

    def _check_origin(self, origin: str) -> None:
        scheme, _, authority = origin.lower().partition("://")
        local = scheme in ("http", "https") and is_loopback(_host_name(authority))
        if not local and origin.lower() not in self._origins:
            message = f"Origin {shorten(origin)} is not allowed. Add it to MCP_ALLOWED_ORIGINS."
            raise RpcError(REFUSED, message, 403)

    def _check_local(self, scope: Scope, host: str | None) -> None:
        # `uvicorn main:app --host ...` binds an address that our settings know nothing of.
        address, port = scope.get("server") or ("", None)
        if port is not None and not is_loopback(address):
            raise RpcError(REFUSED, "Serving beyond loopback needs a token. Set MCP_TOKEN.", 403)
        name = _host_name(host or "localhost")
        if not is_loopback(name) and name not in self._hosts and (host or "").lower() not in self._hosts:
            message = (
                f"Host {shorten(host or '')} is not allowed. Add it to MCP_ALLOWED_HOSTS, or set MCP_TOKEN."
            )
            raise RpcError(REFUSED, message, 403)

    def _check_token(self, headers: Mapping[str, str], token: str) -> None:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode(), token.encode()):
            message = "Send the header 'Authorization: Bearer <token>', with the server's MCP_TOKEN."
            raise RpcError(REFUSED, message, 401)


@lru_cache(maxsize=64)
def _host_name(authority: str) -> str:
    try:
        parts = urlsplit(f"//{authority}")
    except ValueError:
        return ""
    return parts.hostname or "" if parts.netloc == authority and "@" not in authority else ""


def _with_cors(send: Send, origin: str) -> Send:
    cors = [
        (b"access-control-allow-origin", origin.encode("latin-1")),
        (b"access-control-expose-headers", b"Mcp-Session-Id"),
        (b"vary", b"Origin"),
    ]

    async def send_with_cors(message: Message) -> None:
        if message["type"] == "http.response.start":
            message["headers"] = [*message.get("headers", ()), *cors]
        await send(message)

    return send_with_cors
