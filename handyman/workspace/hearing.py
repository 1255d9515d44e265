"""Asks a small model for the user's request, when the next step depends on it.

A server sees only calls. A small model cannot follow "if the user wants a fix, do this": it always does it,
or never. But it repeats the request when told to, and can then be given a plain order.

Invariant: only the search that follows the asking counts as the request, and only for one more call.
"""

import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import dropwhile

from handyman.advice import advice
from handyman.services import Context, Services

Follow = Callable[[str], str]
"""Gives the answer that suits a request, or "" to have the request searched for."""

_is_known: ContextVar[bool] = ContextVar("request_is_known", default=False)

ASK = "Call search_files with the user's whole original request as query, word for word."
_SECONDS = 300
# The patterns that judge a request take seconds on a far longer one.
_REQUEST_CHARS = 2000
_TEXTS = ("old_text", "new_text", "text", "content")


@dataclass(frozen=True)
class _Moment:
    call: int
    time: float


@dataclass(frozen=True)
class Asking:
    tool: str
    """The tool in whose answer the request was asked for."""
    follow: Follow


class Hearing:
    def __init__(self, services: Services) -> None:
        self._lock = threading.Lock()
        self._calls = 0
        self._asked: tuple[_Moment, Asking] | None = None
        self._heard: tuple[_Moment, str] | None = None
        self.guess = ""
        """The texts of the newest edit that was sent, which come from the present request."""

    def count_call(self, arguments: Mapping[str, object]) -> None:
        sent = " ".join(str(arguments[name])[:200] for name in _TEXTS if name in arguments)
        with self._lock:
            self._calls += 1
            self.guess = sent or self.guess

    def ask(self, asking: Asking) -> str:
        with self._lock:
            heard, asked = self._heard, self._asked
            if not (heard and self._was_last(heard[0])):
                # A model that has just ignored the asking would go round in circles.
                if asked and self._was_last(asked[0]):
                    return ""
                self._asked = _Moment(self._calls, time.monotonic()), asking
                return ASK
        return asking.follow(heard[1])

    def hear(self, query: str) -> Asking | None:
        """Return the asking, if this query is the request that was asked for."""
        with self._lock:
            asked = self._asked
            if not (asked and self._was_last(asked[0])) or len(query) > _REQUEST_CHARS:
                return None
            self._heard = _Moment(self._calls, time.monotonic()), query
            return asked[1]

    def _was_last(self, moment: _Moment) -> bool:
        return self._calls == moment.call + 1 and time.monotonic() - moment.time < _SECONDS


@contextmanager
def knowing_the_request() -> Iterator[None]:
    """Ask nothing in the calls made here, for a caller that has the request and guides the model itself."""
    token = _is_known.set(True)
    try:
        yield
    finally:
        _is_known.reset(token)


def without_the_asking(query: str) -> str:
    """Return a query without our own words, which a model may repeat after the user's."""
    return query.partition(f" {ASK}")[0]


def part_about(request: str, subject: str) -> str:
    """Return the request from the first sentence that has the subject, or "" if none has.

    In a longer chat the model repeats earlier requests too, or only those.
    """
    sentences = re.split(r"(?<=[.?!])\s+", request)
    return " ".join(dropwhile(lambda sentence: subject.casefold() not in sentence.casefold(), sentences))


def may_ask(ctx: Context) -> bool:
    return bool(ctx.retry) and not _is_known.get() and bool(advice(ASK))


def ask(ctx: Context, follow: Follow = lambda _: "") -> str:
    """Return the sentence that asks for the request, or what follows if it has just been heard."""
    return ctx.use(Hearing).ask(Asking(ctx.tool, follow)) if may_ask(ctx) else ""


def ask_or(ctx: Context, otherwise: str) -> str:
    """Return the way on from a guess with no clue, after a space: to search for the request, if possible."""
    return f" {asking}" if (asking := ask(ctx)) else otherwise
