"""Content blocks. A handler returns one, or a list of blocks and strings."""

import base64
from typing import Any


class Block(dict[str, Any]):
    """An MCP content block. Its own type tells it from a dict, which is returned as JSON text."""


def text(value: str) -> Block:
    return Block(type="text", text=value)


def image(data: bytes, mime_type: str = "image/png") -> Block:
    return Block(type="image", data=_base64(data), mimeType=mime_type)


def audio(data: bytes, mime_type: str = "audio/wav") -> Block:
    return Block(type="audio", data=_base64(data), mimeType=mime_type)


def resource(uri: str, body: str | bytes, mime_type: str = "text/plain") -> Block:
    payload = {"text": body} if isinstance(body, str) else {"blob": _base64(body)}
    return Block(type="resource", resource={"uri": uri, "mimeType": mime_type, **payload})


def resource_link(uri: str, name: str) -> Block:
    return Block(type="resource_link", uri=uri, name=name)


class Failure:
    """Marks a returned value as a failure, for an answer that `ToolError`'s plain text cannot carry."""

    def __init__(self, value: object) -> None:
        self.value = value


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode("ascii")
