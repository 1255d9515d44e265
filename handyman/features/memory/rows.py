"""Reads and writes entries as rows, inside a caller's transaction. Every write updates the index too.

A `condition` is SQL that follows WHERE, in which the entry's table is `e` and its project `p`.
"""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import astuple, replace

from handyman.features.memory import full_text
from handyman.features.memory.full_text import Table
from handyman.features.memory.model import Issue, Note, Project, ProjectChange, Step, now

BY_KEY = "p.name = ? AND e.key = ?"
BY_IDS = "e.id IN (SELECT value FROM json_each(?))"
NEWEST = "ORDER BY e.updated_at DESC, e.id DESC"

_ISSUE = "key, title, status, description, fixed_in_commit, created_at, updated_at"
_CHANGE = "key, change_type, summary, created_at, updated_at, issue_keys"
_STEP = "step, date, details, files_changed, created_at"


def select(
    db: sqlite3.Connection, table: Table, columns: str, condition: str, values: Sequence[object] = ()
) -> sqlite3.Cursor:
    source = f"{table} e JOIN projects p ON p.id = e.project_id"
    return db.execute(f"SELECT {columns} FROM {source} WHERE {condition}", values)


def id_of(db: sqlite3.Connection, table: Table, project: str, key: str) -> int | None:
    row = select(db, table, "e.id", BY_KEY, (project, key)).fetchone()
    return row[0] if row else None


def notes(db: sqlite3.Connection, condition: str, values: Sequence[object] = ()) -> dict[int, Note]:
    found = select(db, "notes", "e.id, p.name, key, content, updated_at", condition, values)
    return {row[0]: Note(*row[1:]) for row in found}


def issues(db: sqlite3.Connection, condition: str, values: Sequence[object] = ()) -> dict[int, Issue]:
    found = select(db, "issues", _own(_ISSUE), condition, values)
    return {row[0]: Issue(*row[1:]) for row in found}


def changes(
    db: sqlite3.Connection, condition: str, values: Sequence[object] = ()
) -> dict[int, ProjectChange]:
    found = select(db, "changes", _own(_CHANGE), condition, values).fetchall()
    steps: dict[int, list[Step]] = {row[0]: [] for row in found}
    query = f"""SELECT change_id, {_STEP} FROM steps
        WHERE change_id IN (SELECT value FROM json_each(?)) ORDER BY change_id, date, id"""
    for number, *step in db.execute(query, (json.dumps(list(steps)),)):
        steps[number].append(Step(*step))
    return {
        number: replace(
            ProjectChange(*fields), issue_keys=tuple(json.loads(keys)), steps=tuple(steps[number])
        )
        for number, *fields, keys in found
    }


def projects(db: sqlite3.Connection) -> dict[int, Project]:
    aliases: dict[int, list[str]] = {}
    for project_id, alias in db.execute("SELECT project_id, alias FROM project_aliases ORDER BY alias"):
        aliases.setdefault(project_id, []).append(alias)
    found = db.execute("SELECT id, name, created_at FROM projects ORDER BY id")
    return {number: Project(name, tuple(aliases.get(number, ())), time) for number, name, time in found}


def project_id(db: sqlite3.Connection, name: str, created_at: str = "") -> int:
    """Return the project's id, creating the project if it is new."""
    if row := db.execute("SELECT id FROM projects WHERE name = ?", (name,)).fetchone():
        return int(row[0])
    return _insert(db, "projects", "name, created_at", (name, created_at or now()))


def add_note(db: sqlite3.Connection, note: Note) -> int:
    project = project_id(db, note.project)
    values = project, note.key, note.content, note.updated_at
    number = _insert(db, "notes", "project_id, key, content, updated_at", values)
    full_text.put(db, "notes", project, number, note.key, note.content)
    return number


def put_issue(db: sqlite3.Connection, issue: Issue, number: int | None = None) -> int:
    """Add the issue and return its id. With `number`, overwrite its stored version, keeping the links."""
    project = project_id(db, issue.project)
    columns, values = f"project_id, {_ISSUE}", (project, *astuple(issue)[1:])
    if number is None:
        number = _insert(db, "issues", columns, values)
    else:
        db.execute(f"UPDATE issues SET ({columns}) = ({_marks(values)}) WHERE id = ?", (*values, number))
    full_text.put(db, "issues", project, number, f"{issue.key}\n{issue.title}", issue.description)
    return number


def add_change(db: sqlite3.Connection, change: ProjectChange) -> int:
    values = project_id(db, change.project), *astuple(change)[1:6], json.dumps(change.issue_keys)
    number = _insert(db, "changes", f"project_id, {_CHANGE}", values)
    add_steps(db, number, change.steps, change.updated_at)
    return number


def add_steps(db: sqlite3.Connection, number: int, steps: Sequence[Step], time: str) -> ProjectChange:
    """Add steps to a change, index it again, and return the updated change."""
    for step in steps:
        _insert(db, "steps", f"change_id, {_STEP}", (number, *astuple(step)))
    db.execute("UPDATE changes SET updated_at = max(updated_at, ?) WHERE id = ?", (time, number))
    change = changes(db, "e.id = ?", [number])[number]
    body = "\n".join([change.summary, *(f"{s.step}\n{s.details}\n{s.files_changed}" for s in change.steps)])
    full_text.put(db, "changes", project_id(db, change.project), number, change.key, body)
    return change


def _own(columns: str) -> str:
    """Return the select list of an entry's id, its project's name and `columns`."""
    return "e.id, p.name, e." + columns.replace(", ", ", e.")


def _marks(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))


def _insert(db: sqlite3.Connection, table: str, columns: str, values: Sequence[object]) -> int:
    return db.execute(f"INSERT INTO {table} ({columns}) VALUES ({_marks(values)})", values).lastrowid or 0
