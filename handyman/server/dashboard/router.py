"""Routes a request under `/ui`, and decides who may make it.

Invariants: no answer here has CORS headers, and the API needs a header of its own, which no other origin can
send without them. Apart from the login, the only route that changes anything is a tool call.
"""

import inspect
import os
from collections.abc import Callable
from pathlib import Path

from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response

from handyman import __version__, limits
from handyman.errors import HandymanError
from handyman.registry.registry import Registry
from handyman.runtime import jsonrpc
from handyman.runtime.call_log.recorder import VIA
from handyman.runtime.jsonrpc import REFUSED, RpcError
from handyman.runtime.threads import in_thread
from handyman.server.dashboard import activity_page, memory_pages, tool_pages
from handyman.server.dashboard.logins import LIFETIME_SECONDS, Sessions
from handyman.server.dashboard.query import NotPermittedError, Query
from handyman.server.protocol.dispatcher import Dispatcher
from handyman.server.protocol.peer import Peer
from handyman.services import Services

_HEADER = "x-handyman"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "x-frame-options": "DENY",
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "cache-control": "no-store",
}
_READS: dict[str, Callable[[Query], object]] = {
    "calls": activity_page.calls,
    "call": activity_page.call,
    "jobs": activity_page.jobs,
    "projects": memory_pages.projects,
    "notes": memory_pages.notes,
    "note": memory_pages.note,
    "issues": memory_pages.issues,
    "changes": memory_pages.changes,
    "tools": tool_pages.tools,
    "connect": tool_pages.connect,
}


class Dashboard:
    def __init__(self, services: Services, dispatcher: Dispatcher, token: str | None) -> None:
        self._services = services
        self._dispatcher = dispatcher
        self._token = token
        self._sessions = Sessions(token) if token else None
        files = (Path(__file__).parent / "static").iterdir()
        self._files = {f.name: (f.read_bytes(), _TYPES[f.suffix]) for f in files if f.suffix in _TYPES}

    async def respond(self, request: Request, path: str) -> Response:
        try:
            response = await self._route(request, path)
        except RpcError as error:
            response = _json({"problem": str(error)}, error.status)
        except HandymanError as error:
            response = _json({"problem": str(error)}, 403 if isinstance(error, NotPermittedError) else 400)
        response.headers.update(_POLICY)
        return response

    async def _route(self, request: Request, path: str) -> Response:
        if path.startswith("/ui/api/"):
            _require_own_page(request)
            return await self._api(request, path.removeprefix("/ui/api/"))
        if request.method not in ("GET", "HEAD"):
            raise RpcError(REFUSED, "This is the dashboard. The MCP endpoint is /mcp.", 405)
        # Relative, like every address in the pages, so that they work below a proxy's prefix.
        if path in ("/", "/ui/"):
            return RedirectResponse("ui" if path == "/" else "../ui")
        file = self._files.get("index.html" if path == "/ui" else path.removeprefix("/ui/"))
        if file is None:
            raise RpcError(REFUSED, "There is no such page. The dashboard is at /ui.", 404)
        return Response(file[0], media_type=file[1])

    async def _api(self, request: Request, name: str) -> Response:
        route = (request.method, name)
        if route == ("POST", "login"):
            return self._log_in(request, (await _body(request)).decode("utf-8", "replace"))
        cookie = request.cookies.get(_cookie_name(request), "")
        if self._sessions and not self._sessions.is_open(cookie, request.headers[_HEADER]):
            raise RpcError(REFUSED, "Log in with the server's token.", 401)
        if route == ("POST", "logout"):
            return _with_cookie(_json({}), request, "", 0)
        if route == ("POST", "rpc"):
            return await self._call(await _body(request))
        if route == ("GET", "server"):
            return _json(self._server())
        if request.method != "GET" or name not in _READS:
            raise RpcError(REFUSED, "There is no such route.", 404)
        read = _READS[name]
        origin = f"{request.url.scheme}://{request.url.netloc}{request.scope.get('root_path', '')}"
        catalogue = self._services.use(Registry).catalogue
        query = Query(self._services, catalogue, request.query_params, origin, self._token)
        return _json(await (read(query) if inspect.iscoroutinefunction(read) else in_thread(read, query)))

    def _log_in(self, request: Request, token: str) -> Response:
        opened = self._sessions.open(token) if self._sessions else None
        if opened is None:
            raise RpcError(REFUSED, "That is not this server's token.", 401)
        return _with_cookie(_json({"proof": opened[1]}), request, opened[0], LIFETIME_SECONDS)

    async def _call(self, body: bytes) -> Response:
        """The way of any client's call, with all its limits."""
        earlier = VIA.set("dashboard")
        try:
            reply = await self._dispatcher.handle(body, Peer(lambda _: None, "dashboard"))
        finally:
            VIA.reset(earlier)
        return _json(reply.body or {})

    def _server(self) -> dict[str, object]:
        settings = self._services.settings
        return {
            "version": __version__,
            "workspace": settings.base_dir.name,
            "pid": os.getpid(),
            "read_only": settings.read_only,
            "login": self._sessions is not None,
            "permitted": list(self._services.use(Registry).catalogue.permitted),
        }


def _require_own_page(request: Request) -> None:
    headers = request.headers
    # A proxy may rewrite Host, so the browser's own verdict comes first. It gives none over plain LAN HTTP.
    if site := headers.get("sec-fetch-site"):
        own = site == "same-origin"
    else:
        own = "origin" not in headers or headers["origin"].partition("://")[2] == headers.get("host")
    if not own or _HEADER not in headers:
        raise RpcError(REFUSED, "Only the dashboard's own pages may use this. Clients use /mcp.", 403)


def _cookie_name(request: Request) -> str:
    # Two servers on one host would otherwise log each other out.
    return f"handyman-{(request.scope.get('server') or ('', 0))[1]}"


def _with_cookie(response: Response, request: Request, value: str, seconds: int) -> Response:
    # With no path, the browser keeps it for the login's folder, /ui/api, whatever prefix a proxy adds.
    secure = request.scope["scheme"] == "https"
    response.set_cookie(
        _cookie_name(request), value, seconds, path=None, secure=secure, httponly=True, samesite="strict"
    )
    return response


async def _body(request: Request) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limits.REQUEST_BYTES:
                raise jsonrpc.too_large()
    except ClientDisconnect:
        raise RpcError(REFUSED, "The request was cut short.", 400) from None
    return bytes(body)


def _json(value: object, status: int = 200) -> Response:
    return Response(jsonrpc.encode(value), status, media_type="application/json")
