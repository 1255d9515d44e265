"""Keeps an answer's advice true for the client that asked.

A model that is told to use what it does not have is at a dead end. So every sentence that names a tool, or
an optional parameter, goes through `advice`. The registry says for each call what its client lacks.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_lacking: ContextVar[Collection[str]] = ContextVar("lacking", default=())


def advice(*choices: str) -> str:
    """Return the first choice that names nothing which the client lacks, after a space, or else nothing."""
    return next((f" {text}" for text in choices if all(map(is_offered, re.findall(r"\w+", text)))), "")


def is_offered(name: str) -> bool:
    """True unless this names a tool that the client lacks, or a parameter that it is not shown."""
    return name not in _lacking.get()


@contextmanager
def lacking(names: Collection[str]) -> Iterator[None]:
    """Keep these tools and parameters out of the advice, also in the threads and tasks begun here."""
    token = _lacking.set(names)
    try:
        yield
    finally:
        _lacking.reset(token)
