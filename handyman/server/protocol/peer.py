"""What the protocol needs to know about a client, as a transport sees it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from handyman.runtime.jsonrpc import Message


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
