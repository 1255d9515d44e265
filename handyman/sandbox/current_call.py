"""Links a tool's call to the commands that it runs, so that no handler has to pass anything between them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field


@dataclass
class Call:
    tool: str = "shell_exec"
    """The tool's name. The bridge's own tool is the one that runs commands outside the registry."""
    hand_off: float = 0
    """The seconds after which its command goes on as a job, or 0 if the client waits for any length."""
    venv: bool = False
    """Whether the client's profile asks for the project's own programs."""
    remarks: list[str] = field(default_factory=list)
    """Lines about its commands or the next call, with which its answer ends."""
    started: float = field(default_factory=time.monotonic)

    def within(self, seconds: float) -> float:
        """Return as much of `seconds` as the call may still wait."""
        if not self.hand_off:
            return seconds
        return max(0, min(seconds, self.started + self.hand_off - time.monotonic()))


_current: ContextVar[Call] = ContextVar("call")


def current_call() -> Call:
    return _current.get(None) or Call()


@contextmanager
def during(call: Call) -> Iterator[None]:
    token = _current.set(call)
    try:
        yield
    finally:
        _current.reset(token)
