"""What the protocol knows about a client, and about one request."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from handyman.registry.catalogue import View
from handyman.registry.registry import Registry
from handyman.runtime.jsonrpc import INVALID_PARAMS, Message, Request, RpcError
from handyman.services import Services

Result = dict[str, Any]


@dataclass
class Peer:
    """One stdio connection, or one HTTP request."""

    notify: Callable[[Message], None]
    """The function that sends a notification ahead of the response."""
    scope: str = ""
    """The client whose request ids a cancellation refers to."""
    headers: Mapping[str, str] | None = None
    """The headers under lower-case names, or None if the transport has none."""
    tools: str = ""
    """The client's choice of tools, as in `?tools=`."""
    negotiated: str | None = None
    """The revision that `initialize` agreed on."""


@dataclass
class Exchange:
    """One request, and all that is needed to answer it."""

    request: Request
    revision: str
    peer: Peer
    services: Services

    @property
    def view(self) -> View:
        return self.services.use(Registry).view(self.peer.tools)

    def refuse_cursor(self) -> None:
        if self.request.params.get("cursor"):
            raise RpcError(INVALID_PARAMS, "Unknown cursor: the list has only one page.")
