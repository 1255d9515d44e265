"""The bodies of HTTP requests and responses."""

from fastapi import Request
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from handyman import limits
from handyman.runtime import jsonrpc


class JsonResponse(JSONResponse):
    """JSON that may hold a lone surrogate, as a file's name can."""

    def render(self, content: object) -> bytes:
        return jsonrpc.encode(content)


async def read_body(request: Request) -> bytes:
    """Return the whole body. Raises RpcError for one that is too large or was cut short."""
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limits.REQUEST_BYTES:
                raise jsonrpc.too_large()
    except ClientDisconnect:
        raise jsonrpc.RpcError(jsonrpc.PARSE_ERROR, "The request was cut short.", 400) from None
    return bytes(body)
