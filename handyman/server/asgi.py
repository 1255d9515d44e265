"""The few pieces of raw ASGI that the access guard and the MCP endpoint share."""

from starlette.types import Scope, Send

from handyman.runtime import jsonrpc

Headers = list[tuple[bytes, bytes]]


def headers_of(scope: Scope) -> dict[str, str]:
    """The request's headers, decoded once however many layers ask."""
    headers: dict[str, str] | None = scope.get("handyman.headers")
    if headers is None:
        headers = {
            name.decode("latin-1"): value.decode("latin-1").strip() for name, value in scope["headers"]
        }
        scope["handyman.headers"] = headers
    return headers


def route_path(scope: Scope) -> str:
    """The path, without the prefix under which a proxy or another application serves this one."""
    path: str = scope["path"].removeprefix(scope.get("root_path", ""))
    return path


async def respond(send: Send, status: int, message: object = None, headers: Headers | None = None) -> None:
    """A whole response: JSON, or an empty body for None."""
    body = b"" if message is None else jsonrpc.encode(message)
    fields = [(b"content-type", b"application/json")] if body else []
    if status != 204:
        fields.append((b"content-length", b"%d" % len(body)))
    await send({"type": "http.response.start", "status": status, "headers": fields + (headers or [])})
    await send({"type": "http.response.body", "body": body})
