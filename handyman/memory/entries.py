"""Notes and issues as a subject of the journal. Nothing else replaces or deletes them.

A target is `note/<project>/<key>` or `issue/<project>/<key>`. Workspaces that share a database do not share
the journal's locks, so each change is checked once more inside the transaction that makes it.
"""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import TypeVar
from urllib.parse import unquote

from handyman.journal.changes import Change, ChangedMeanwhileError, State
from handyman.journal.journal import Journal
from handyman.memory import links, rows
from handyman.memory.model import Issue, Note
from handyman.memory.store import Store
from handyman.services import Services

Entry = Note | Issue
T = TypeVar("T")

_ATTEMPTS = 20


class Entries:
    name = "memory"

    def __init__(self, services: Services) -> None:
        self._store = services.use(Store)
        self._journal = services.use(Journal)

    def exclusively(self, kind: str, project: str, work: Callable[[], T]) -> T:
        """Runs `work`, which reads a project's entries and calls `replace`, until nothing came between."""
        with self._journal.lock(self, [_target(kind, project)]):
            for _ in range(_ATTEMPTS - 1):
                with suppress(ChangedMeanwhileError):
                    return work()
            return work()

    def replace(self, pairs: Iterable[tuple[Entry, Entry | None]], tool: str, summary: str) -> int:
        """Turns the first of each pair into the second, as one edit, and gives its id."""
        changes = []
        for old, new in pairs:
            target, before = _target(_describe(old)[0].kind, old.project, old.key), _state(old)
            changes.append(
                Change.to(target, *_describe(new), before) if new else Change(target, None, based_on=before)
            )
        return self._journal.apply(self, changes, tool, summary)

    @contextmanager
    def read(self, target: str) -> Iterator[tuple[State | None, Iterable[bytes]]]:
        with self._store.read() as db:
            _, entry = _find(db, target)
        state, data = _describe(entry) if entry else (None, b"")
        yield state, [data]

    def write(self, changes: Sequence[Change]) -> None:
        if not changes:
            return
        with self._store.write() as db:
            for change in changes:
                number, entry = _find(db, change.target)
                if (entry and _state(entry)) != change.based_on:
                    raise ChangedMeanwhileError(change.target)
                _put(db, number, change)


def _put(db: sqlite3.Connection, number: int | None, change: Change) -> None:
    kind, project, key = map(unquote, change.target.split("/"))
    if kind == "note" or change.after is None:
        db.execute(f"DELETE FROM {'notes' if kind == 'note' else 'issues'} WHERE id = ?", (number,))
    if change.after is not None:
        fields = json.loads(b"".join(change.content())) | change.after.details
        if kind == "note":
            rows.add_note(db, Note(project, key, **fields))
        else:
            issue = Issue(project, key, **fields)
            links.link_issue(db, rows.put_issue(db, issue, number), issue)


def _find(db: sqlite3.Connection, target: str) -> tuple[int | None, Entry | None]:
    kind, *names = map(unquote, target.split("/"))
    found: Mapping[int, Entry] = (rows.notes if kind == "note" else rows.issues)(db, rows.BY_KEY, names)
    return next(iter(found.items()), (None, None))


def _target(*names: str) -> str:
    return "/".join(name.replace("%", "%25").replace("/", "%2F") for name in names)


def _describe(entry: Entry) -> tuple[State, bytes]:
    fields = asdict(entry)
    times: dict[str, str] = {
        name: fields.pop(name) for name in ("created_at", "updated_at") if name in fields
    }
    del fields["project"], fields["key"]
    kind = "note" if isinstance(entry, Note) else "issue"
    return State(kind, details=times), json.dumps(fields, ensure_ascii=False).encode()


def _state(entry: Entry) -> State:
    state, data = _describe(entry)
    return state.holding([data])
