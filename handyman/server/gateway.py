"""Where an HTTP request goes: past the guard, then to MCP, the dashboard or the other routes."""

from collections.abc import Awaitable, Callable
from functools import partial

from starlette.types import ASGIApp, Receive, Scope, Send

from handyman.registry.registry import Registry
from handyman.runtime.threads import in_thread
from handyman.server.access import AccessGuard, access_token, is_dashboard
from handyman.server.asgi import route_path
from handyman.server.mcp_route import McpEndpoint
from handyman.server.protocol.dispatcher import Dispatcher
from handyman.services import Services


class Gateway:
    """`/mcp` skips FastAPI's routing, which would double a call's time."""

    def __init__(self, services: Services, other_routes: ASGIApp) -> None:
        """Raises ConfigError for a set-up that cannot be served."""
        services.use(Registry)
        token = access_token(services.settings)
        self._dispatcher = Dispatcher(services)
        self._mcp = McpEndpoint(self._dispatcher)
        self._dashboard = OnFirstUse(partial(_dashboard, services, self._dispatcher, token))
        self._other_routes = other_routes
        self.app = AccessGuard(self._route, services.settings, token)

    def stop(self) -> None:
        """Ends the calls in flight. A server waits for open requests, and a command may run for an hour."""
        self._dispatcher.stop()

    def _route(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        path = route_path(scope) if scope["type"] == "http" else ""
        if path in ("/mcp", "/mcp/"):
            return self._mcp(scope, receive, send)
        return (self._dashboard if is_dashboard(path) else self._other_routes)(scope, receive, send)


class OnFirstUse:
    """An ASGI application that costs no memory until it is asked for."""

    def __init__(self, build: Callable[[], ASGIApp]) -> None:
        self._build = build
        self._app: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._app is None:
            built = await in_thread(self._build)
            # Of requests that came at once, all must get the same one: the dashboard holds its logins.
            self._app = self._app or built
        await self._app(scope, receive, send)


def _dashboard(services: Services, dispatcher: Dispatcher, token: str | None) -> ASGIApp:
    from starlette.requests import Request

    from handyman.server.dashboard.router import Dashboard

    dashboard = Dashboard(services, dispatcher, token)

    async def show(scope: Scope, receive: Receive, send: Send) -> None:
        response = await dashboard.respond(Request(scope, receive), route_path(scope))
        await response(scope, receive, send)

    return show
