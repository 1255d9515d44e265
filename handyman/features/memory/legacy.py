"""Reads a database that Handyman-MCP wrote.

That server enforced no foreign keys and let issues share a key. An orphaned row gets a made-up parent.
"""

import sqlite3
from collections import defaultdict
from typing import Any, get_args

from handyman.features.memory.archive import Archive
from handyman.features.memory.dates import tidied
from handyman.features.memory.model import (
    ChangeType,
    Issue,
    Link,
    Note,
    NoteAlias,
    Project,
    ProjectChange,
    Status,
    Step,
    now,
)

_TABLES = "issue_change_links project_change_details project_changes issues context project_aliases projects"
_INDEXES = "context_fts project_changes_fts issues_fts"

_Row = defaultdict[str, Any]


def is_legacy(db: sqlite3.Connection) -> bool:
    return {"key", "content"} <= {row[1] for row in db.execute("PRAGMA table_info(context)")}


def drop(db: sqlite3.Connection) -> None:
    for (view,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'view'").fetchall():
        escaped = view.replace('"', '""')
        db.execute(f'DROP VIEW "{escaped}"')
    for table in (*_TABLES.split(), *_INDEXES.split()):
        db.execute(f"DROP TABLE IF EXISTS {table}")


def read(db: sqlite3.Connection) -> Archive:
    projects = _rows(db, "projects")
    names = {row["id"]: row["name"] for row in projects}

    def owner(row: _Row) -> str:
        return str(names.get(row["project_id"]) or row["project"] or f"recovered-{row['project_id'] or 0}")

    notes = [Note(owner(row), row["key"], row["content"], _times(row)[1]) for row in _rows(db, "context")]
    project_names = set(names.values())
    keys = {(note.project, note.key) for note in notes}
    aliases: defaultdict[str, list[str]] = defaultdict(list)
    note_aliases = []
    for row in _rows(db, "project_aliases"):
        # This table holds the aliases of both projects and notes.
        alias, meant = row["alias_key"], row["canonical_key"]
        if meant == owner(row) or (meant in project_names and (owner(row), meant) not in keys):
            aliases[meant].append(alias)
        else:
            note_aliases.append(NoteAlias(owner(row), alias, meant))
    issues = _issues({row["id"]: (owner(row), row) for row in _rows(db, "issues")})
    changes = _changes(db, {row["id"]: (owner(row), row) for row in _rows(db, "project_changes")})
    ends = (
        (issues.get(r["issue_id"]), changes.get(r["change_id"]), r) for r in _rows(db, "issue_change_links")
    )
    return Archive(
        [Project(row["name"], tuple(aliases[row["name"]]), _times(row)[0]) for row in projects],
        notes,
        note_aliases,
        list(issues.values()),
        list(changes.values()),
        [Link(i.project, i.key, c.project, c.key, r["linked_at"] or now()) for i, c, r in ends if i and c],
    )


def _issues(found: dict[str, tuple[str, _Row]]) -> dict[str, Issue]:
    issues = {}
    taken = set()
    for number, (project, row) in found.items():
        key = row["key"] if (project, row["key"]) not in taken else f"{row['key']}~{number}"
        taken.add((project, key))
        status: Status = row["status"] if row["status"] in get_args(Status) else "open"
        texts = row["description"], row["fixed_in_commit"]
        issues[number] = Issue(project, key, row["title"], status, *texts, *_times(row))
    return issues


def _changes(db: sqlite3.Connection, found: dict[str, tuple[str, _Row]]) -> dict[str, ProjectChange]:
    steps: defaultdict[str, list[Step]] = defaultdict(list)
    for row in _rows(db, "project_change_details"):
        step = Step(row["step"], tidied(row["date"]), row["details"], row["files_changed"], _times(row)[0])
        steps[row["change_id"]].append(step)
    changes = {}
    for number, (project, row) in found.items():
        kind: ChangeType = row["change_type"] if row["change_type"] in get_args(ChangeType) else "other"
        own = tuple(steps.pop(number, ()))
        changes[number] = ProjectChange(project, row["key"], kind, row["summary"], *_times(row), steps=own)
    for number, orphans in steps.items():
        summary = "Steps of a change that had been deleted"
        changes[number] = ProjectChange(
            "recovered", f"change-{number}", "other", summary, steps=tuple(orphans)
        )
    return changes


def _times(row: _Row) -> tuple[str, str]:
    return row["created_at"] or row["updated_at"] or now(), row["updated_at"] or row["created_at"] or now()


def _rows(db: sqlite3.Connection, table: str) -> list[_Row]:
    """Return a table's rows with every value as text. NULL and a missing column read as empty."""
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)).fetchone():
        return []
    db.text_factory = bytes
    try:
        cursor = db.execute(f"SELECT * FROM {table} ORDER BY rowid")
        columns = [column[0] for column in cursor.description]
        return [defaultdict(str, zip(columns, map(_text, row), strict=True)) for row in cursor]
    finally:
        db.text_factory = str


def _text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode("utf-8", "replace")
    return "" if value is None else str(value)
