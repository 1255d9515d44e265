"""The journal's model of what it protects: subjects, the states of their targets, and changes."""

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
    """One target at one moment. A target that does not exist has None for its state."""

    kind: str
    digest: str = ""
    """The SHA-256 of the content."""
    details: dict[str, Any] = field(default_factory=dict, compare=False)
    """Metadata such as a file's mode. It is restored with the content, but ignored in comparisons."""

    def holding(self, content: Iterable[bytes]) -> "State":
        """Return this state with the digest of `content`."""
        digest = hashlib.sha256()
        for chunk in content:
            digest.update(chunk)
        return replace(self, digest=digest.hexdigest())


@dataclass(frozen=True)
class Change:
    """A request to put a target into the state `after`."""

    target: str
    """A name with `/` between its levels. Locking a target locks all below it."""
    after: State | None
    content: Content = tuple
    based_on: State | None = None
    """The state that `after` was worked out from. If the target no longer has it, the change is refused."""

    @classmethod
    def to(cls, target: str, state: State, data: bytes = b"", based_on: State | None = None) -> "Change":
        return cls(target, state.holding([data]), lambda: [data], based_on)


class Subject(Protocol):
    """A kind of thing whose changes can be undone, such as files."""

    @property
    def name(self) -> str:
        """The journal stores this name, so it must never change."""

    def read(self, target: str) -> AbstractContextManager[tuple[State | None, Iterable[bytes]]]:
        """Open the target, and give its state, without a digest, and its content."""

    def write(self, changes: Sequence[Change]) -> None:
        """Make the changes in order, each one atomically, or raise ToolError.

        ChangedMeanwhileError means that none of them was made.
        """


def current_state(subject: Subject, target: str) -> State | None:
    with subject.read(target) as (state, content):
        return state and state.holding(content)
