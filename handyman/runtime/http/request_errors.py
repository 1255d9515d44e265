"""The one place where the errors of httpx and socksio are put into words.

A message says what happened. The feature that made the request adds the remedy, chosen by `kind`.
"""

import asyncio
import socket
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Literal

import httpx
from socksio import SOCKSError

from handyman.errors import ToolError
from handyman.text.wording import shorten

Kind = Literal["setup", "unreachable", "timeout", "broken", "oversized"]

# httpx does not wrap SOCKSError in an error of its own.
_NOT_CONNECTED = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError, SOCKSError)


class RequestError(ToolError):
    """A request got no whole answer. The kind `setup` means an unusable URL, proxy or certificate file."""

    def __init__(self, kind: Kind, message: str) -> None:
        super().__init__(message)
        self.kind = kind

    @property
    def may_have_arrived(self) -> bool:
        """True if the server may have acted on the request."""
        return self.kind not in ("setup", "unreachable")


@contextmanager
def translating(server: str) -> Iterator[None]:
    """Raise the block's network errors as RequestError. `server` is the subject of the message."""
    try:
        yield
    except _NOT_CONNECTED as error:
        raise RequestError("unreachable", f"{server} cannot be reached: {_obstacle(error)}.") from None
    except httpx.TimeoutException:
        raise RequestError("timeout", f"{server} timed out: it was silent for too long.") from None
    # A TLS error after the handshake is not wrapped either, and is an OSError.
    except (httpx.HTTPError, OSError) as error:
        message = f"{server} broke off its answer, or does not speak HTTP ({_detail(error)})."
        raise RequestError("broken", message) from None
    # A host name that IDNA cannot encode raises a ValueError.
    except (httpx.InvalidURL, ValueError) as error:
        message = f"{server} cannot be reached: no valid request can be made ({_detail(error)})."
        raise RequestError("setup", message) from None


@asynccontextmanager
async def deadline(server: str, seconds: float) -> AsyncIterator[None]:
    """Cancel the block after `seconds`, and raise RequestError."""
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise RequestError("timeout", f"{server} timed out: no whole answer came in {seconds:g} s.") from None


def root_cause(error: BaseException) -> BaseException:
    """Return the system's own error, from under those that wrap it."""
    while not isinstance(error, ssl.SSLError) and (inner := error.__cause__ or error.__context__):
        error = inner
    return error


def _obstacle(error: Exception) -> str:
    """Say why no connection was made."""
    if isinstance(error, SOCKSError):
        return "the proxy did not answer as a SOCKS proxy does. Tell the user"
    if isinstance(error, httpx.ProxyError):
        return f"the proxy refused ({_detail(error)})"
    cause = root_cause(error)
    if isinstance(cause, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({cause.verify_message.rstrip('.')})"
    if isinstance(cause, ssl.SSLError):
        return "no secure connection could be made. If it is a plain server, start the URL with http://"
    if isinstance(cause, socket.gaierror):
        return "its name, or the proxy's, could not be resolved. It is misspelt, or this machine is offline"
    return "no connection could be made. The server or the proxy is down, or this machine is offline"


def _detail(error: Exception) -> str:
    return shorten(str(error).rstrip(".") or type(error).__name__, 120)
