"""The engine's shared parts, and the `ctx` through which a handler reaches them."""

import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar, cast

from handyman.settings.repository import Locator
from handyman.settings.schema import Settings

T = TypeVar("T")


class Services:
    """One instance of each service, built on first use.

    A service is a class whose constructor takes this object and is quick. Nothing lists the services, so
    a server imports only those that its calls need. One that holds resources defines `async def aclose`.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.started = time.monotonic()
        # This cannot wait for its first use: by then a command could have written a `.git` file.
        self.git_locator = Locator(settings)
        self._built: dict[object, Any] = {}
        self._lock = threading.RLock()

    def use(self, service: Callable[["Services"], T]) -> T:
        if service not in self._built:
            with self._lock:
                if service not in self._built:
                    self._built[service] = service(self)
        return cast(T, self._built[service])

    async def aclose(self) -> None:
        # The newest goes first, so that a service closes before those that it depends on.
        while self._built:
            _, service = self._built.popitem()
            if hasattr(service, "aclose"):
                await service.aclose()


class Progress(Protocol):
    """Tells the client how far a call is. It may be called from any thread."""

    def __call__(self, done: float, total: float | None = None, message: str | None = None) -> None: ...


def no_progress(done: float, total: float | None = None, message: str | None = None) -> None:
    """Ignore a report, for a caller that did not ask for progress."""


@dataclass(frozen=True)
class Context:
    """What a handler gets as `ctx`, for one call."""

    services: Services
    tool: str
    max_chars: int
    """The cap on the result's characters. A tool that pages sizes its pages by it."""
    progress: Progress = no_progress
    selection: str = ""
    """The client's choice of tools, as in `?tools=`."""
    strict: bool = False
    """True if a write that looks like a mistake is to be refused, and not only remarked on."""
    retry: str = ""
    """The profile's sentence that makes a model send the call which an answer asks for."""

    @property
    def settings(self) -> Settings:
        return self.services.settings

    def use(self, service: Callable[[Services], T]) -> T:
        return self.services.use(service)

    def retry_after(self, words: str) -> list[str]:
        """Return `retry`, if there is one and the last line of these words asks for a call."""
        return [self.retry] if self.retry and re.search(r"\b[Cc]all\b", words.rpartition("\n")[2]) else []
