"""What a method is given, and what it gives back."""

from dataclasses import dataclass
from typing import Any

from handyman.registry.catalogue import View
from handyman.registry.registry import Registry
from handyman.runtime.jsonrpc import INVALID_PARAMS, Request, RpcError
from handyman.server.protocol.peer import Peer
from handyman.services import Services

Result = dict[str, Any]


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
