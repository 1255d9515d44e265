"""What the protocol needs to know about a client, as a transport sees it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from handyman.runtime.jsonrpc import Message


@dataclass(slots=True)
class Peer:
    """One stdio connection, or one HTTP request."""

    notify: Callable[[Message], None]
    """Sends a notification ahead of the response."""
    scope: str = ""
    """Whose request ids a cancellation refers to."""
    headers: Mapping[str, str] | None = None
    """With lower-case names; None where the transport has no headers."""
    tools: str = ""
    """The client's choice of tools, as in `?tools=`."""
    negotiated: str | None = None
    """Set by `initialize`."""
    modern: bool = False
    """Whether its latest request was of the modern era, where hanging up cancels."""
