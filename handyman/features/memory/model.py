"""What the memory holds, as plain data. Times are UTC, written `2026-05-03 14:30:00`."""

import re
import time
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

from handyman.errors import ToolError
from handyman.text.wording import shorten

Status = Literal["open", "closed", "not-relevant"]
ChangeType = Literal["bugfix", "refactor", "feature", "milestone", "config", "other"]
T = TypeVar("T")

RESERVED = ("", "default", "*")
"""These have a special meaning as a `project` argument, so a project of that name could not be reached."""
NAME_CHARS = 500
TEXT_CHARS = 1_000_000
"""Indexing a text blocks other writes, for about a second at this size."""

_CONTROL = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029]")


def now() -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime())


@dataclass(frozen=True)
class Project:
    name: str
    aliases: tuple[str, ...] = ()
    created_at: str = field(default_factory=now)


@dataclass(frozen=True)
class Note:
    project: str
    key: str
    content: str
    updated_at: str = field(default_factory=now)


@dataclass(frozen=True)
class NoteAlias:
    project: str
    alias: str
    key: str


@dataclass(frozen=True)
class Issue:
    project: str
    key: str
    title: str
    status: Status = "open"
    description: str = ""
    fixed_in_commit: str = ""
    created_at: str = field(default_factory=now)
    updated_at: str = field(default_factory=now)


@dataclass(frozen=True)
class Step:
    step: str
    date: str
    details: str = ""
    files_changed: str = ""
    created_at: str = field(default_factory=now)


@dataclass(frozen=True)
class ProjectChange:
    project: str
    key: str
    change_type: ChangeType
    summary: str
    created_at: str = field(default_factory=now)
    updated_at: str = field(default_factory=now)
    issue_keys: tuple[str, ...] = ()
    """The keys of the issues that the change names explicitly. Those issues need not exist yet."""
    steps: tuple[Step, ...] = ()


@dataclass(frozen=True)
class Link:
    issue_project: str
    issue_key: str
    change_project: str
    change_key: str
    linked_at: str = field(default_factory=now)


@dataclass(frozen=True)
class Found(Generic[T]):
    """The answer to a listing or a search."""

    project: str
    """The project's resolved name, or `*` for all projects."""
    items: list[T]
    total: int = 0
    """How many items there are before the limit is applied."""
    elsewhere: tuple[str, ...] = ()
    """Other projects that have such items, when this one has none."""
    notice: str = ""
    """Why a search was by words alone, though an embedding model is set."""


class NotFoundError(ToolError):
    """No entry has that key."""


def check_name(parameter: str, name: str) -> None:
    """Refuse a name that is empty or would not fit on one line of a listing."""
    if not name.strip():
        raise ToolError(f"'{parameter}' is empty. Give a short name, such as 'db-choice'.")
    if len(name) > NAME_CHARS or _CONTROL.search(name):
        raise ToolError(
            f"'{parameter}' must be one line of at most {NAME_CHARS} characters, not {shorten(name, 40)!r}."
        )


def check_size(**texts: str) -> None:
    for parameter, text in texts.items():
        if len(text) > TEXT_CHARS:
            raise ToolError(f"'{parameter}' is over the limit of {TEXT_CHARS:,} characters. Split it up.")


def check_text(parameter: str, text: str) -> None:
    if not text.strip():
        raise ToolError(f"'{parameter}' is empty, so nothing was stored.")
    check_size(**{parameter: text})
