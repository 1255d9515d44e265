"""What the journal knows of the things that it protects."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from handyman.errors import ToolError

Content = Callable[[], Iterable[bytes]]


class ChangedMeanwhileError(ToolError):
    def __init__(self, target: str) -> None:
        super().__init__(f"{target} was changed by something else just now. Read it and try again.")


@dataclass(frozen=True)
class State:
    """One target at one moment. None, in its place, means that the target does not exist."""

    kind: str
    digest: str = ""
    """Of the content."""
    details: dict[str, Any] = field(default_factory=dict, compare=False)
    """Restored with the content, such as a file's mode, but no reason to call the target changed."""

    def holding(self, content: Iterable[bytes]) -> "State":
        digest = hashlib.sha256()
        for chunk in content:
            digest.update(chunk)
        return replace(self, digest=digest.hexdigest())


@dataclass(frozen=True)
class Change:
    """Puts a target into the state `after`."""

    target: str
    """A name with `/` between its levels. Locking a target locks all below it."""
    after: State | None
    content: Content = tuple
    based_on: State | None = None
    """The state that `after` was worked out from. If the target has moved on, the change is refused."""

    @classmethod
    def to(cls, target: str, state: State, data: bytes = b"", based_on: State | None = None) -> "Change":
        return cls(target, state.holding([data]), lambda: [data], based_on)


class Subject(Protocol):
    """A kind of thing whose changes can be undone, such as files."""

    @property
    def name(self) -> str:
        """Stored in the journal, so it never changes."""

    def read(self, target: str) -> AbstractContextManager[tuple[State | None, Iterable[bytes]]]:
        """The target's state, without a digest, and its content."""

    def write(self, changes: Sequence[Change]) -> None:
        """Makes the changes in order, each one atomically. Raises ToolError when it cannot.

        ChangedMeanwhileError means that it made none of them.
        """


def current_state(subject: Subject, target: str) -> State | None:
    with subject.read(target) as (state, content):
        return state and state.holding(content)
