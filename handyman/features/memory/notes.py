"""Stores, reads and clears notes. recall.py searches them."""

import sqlite3
from dataclasses import dataclass, replace

from handyman.advice import advice
from handyman.errors import ToolError
from handyman.features.memory import projects, rows
from handyman.features.memory.entries import Entries
from handyman.features.memory.model import RESERVED, Found, Note, check_name, check_text
from handyman.features.memory.projects import Projects, Scope
from handyman.features.memory.recall import Recall
from handyman.features.memory.store import Store
from handyman.services import Services
from handyman.text.wording import count


@dataclass(frozen=True)
class Stored:
    note: Note
    is_new: bool
    edit_id: int | None = None
    """The edit that holds what was replaced, or None if nothing was."""


class Notes:
    def __init__(self, services: Services) -> None:
        self._store = services.use(Store)
        self._projects = services.use(Projects)
        self._entries = services.use(Entries)
        self._recall = services.use(Recall)

    def store(self, key: str, content: str, project: str = "") -> Stored:
        check_name("key", key)
        check_text("content", content)
        stored = self._add(key, content, project)
        if not stored.is_new and stored.note.content != content:
            name = stored.note.project
            stored = self._entries.exclusively("note", name, lambda: self._replace(key, content, name))
        self._recall.catch_up()
        return stored

    def get(self, key: str, project: str = "") -> list[Note]:
        """Return the note with this key or alias, or for `*` each project's. Raise NotFoundError if none."""
        with self._store.read() as db:
            return _required(db, self._projects.scope(db, project), key)

    def newest(
        self, project: str = "", limit: int = 10, offset: int = 0, *, by_key: bool = False
    ) -> Found[Note]:
        with self._store.read() as db:
            scope = self._projects.scope(db, project)
            order = "ORDER BY key, p.name" if by_key else rows.NEWEST
            notes = list(
                rows.notes(db, f"{scope.condition} {order} LIMIT ? OFFSET ?", (limit, offset)).values()
            )
            total = rows.select(db, "notes", "count(*)", scope.condition).fetchone()[0]
            return Found(scope.name, notes, total, () if total else projects.holders(db, "notes", "1"))

    def clear(self, key: str | None, project: str = "") -> tuple[list[Note], int]:
        """Clear one note, or all of a named project's if `key` is None. Return them, and the edit's id."""
        if key is None and project.strip().lower() in RESERVED:
            raise ToolError("Nothing was cleared. Give a key, or name one project to clear all its notes.")
        if key is not None and not key.strip():
            raise ToolError("'key' is empty, so nothing was cleared. Give the key of the note to clear.")
        name = self._projects.name_of(project)
        return self._entries.exclusively("note", name, lambda: self._clear(key, name))

    def add_alias(self, alias: str, key: str, project: str = "") -> tuple[Note, str | None]:
        """Add an alias. Return its note, and the key of any other note that it named until now."""
        check_name("alias_name", alias)
        with self._store.write() as db:
            scope = self._projects.one(db, project)
            note, earlier = _required(db, scope, key)[0], _named(db, scope, alias)
            if earlier and earlier[0].key == alias:
                raise ToolError(f"'{alias}' is a note's own key, so it cannot be an alias.")
            db.execute("INSERT OR REPLACE INTO note_aliases VALUES (?, ?, ?)", (scope.id, alias, note.key))
        return note, earlier[0].key if earlier and earlier[0] != note else None

    def _add(self, key: str, content: str, project: str) -> Stored:
        """Add a note, or return the existing one if the key is taken."""
        with self._store.write() as db:
            scope = self._projects.one(db, project)
            if existing := _named(db, scope, key):
                return Stored(existing[0], is_new=False)
            note = Note(scope.name, key, content)
            rows.add_note(db, note)
            self._entries.record_addition(note, "store_context")
        return Stored(note, is_new=True)

    def _replace(self, key: str, content: str, project: str) -> Stored:
        found = self._add(key, content, project)
        if found.note.content == content:
            return found
        new = Note(project, found.note.key, content)
        edit_id = self._entries.replace(found.note, new, "store_context", f"note '{new.key}' in {project}")
        return replace(found, note=new, edit_id=edit_id)

    def _clear(self, key: str | None, project: str) -> tuple[list[Note], int]:
        with self._store.read() as db:
            scope = self._projects.one(db, project)
            # The newest goes first, so that an undo, which runs backwards, restores the order of writing.
            every = f"{scope.condition} ORDER BY e.id DESC"
            notes = list(rows.notes(db, every).values()) if key is None else _required(db, scope, key)
        if not notes:
            raise ToolError(f"Project {project} has no notes." + advice("list_projects shows the projects."))
        what = count(len(notes), "note") if key is None else f"note '{notes[0].key}'"
        return notes, self._entries.remove(notes, "clear_context", f"{what} in {project}")


def _named(db: sqlite3.Connection, scope: Scope, key: str) -> list[Note]:
    """Return the notes that have this key, or else those that have it as an alias."""
    aliased = "(e.project_id, e.key) IN (SELECT project_id, key FROM note_aliases e WHERE {} AND alias = ?)"
    found = rows.notes(db, f"{scope.condition} AND key = ?", [key])
    return list((found or rows.notes(db, aliased.format(scope.condition), [key])).values())


def _required(db: sqlite3.Connection, scope: Scope, key: str) -> list[Note]:
    if notes := _named(db, scope, key):
        return notes
    raise projects.not_found(db, "notes", scope, key)
