"""A whole memory as data. Export, import, adoption and restoring all go through it.

Invariant: loading replaces nothing. What differs from an entry with the same key is kept beside it.
"""

import itertools
import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import astuple, dataclass, field, replace
from typing import TypeVar

from handyman.features.memory import links, rows
from handyman.features.memory.model import Issue, Link, Note, NoteAlias, Project, ProjectChange

Entry = TypeVar("Entry", Note, Issue, ProjectChange)

RESERVED = ("", "default", "*")
"""As a `project` these mean something else, so a project of that name could not be reached."""


@dataclass
class Archive:
    projects: list[Project] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    note_aliases: list[NoteAlias] = field(default_factory=list)
    issues: list[Issue] = field(default_factory=list)
    changes: list[ProjectChange] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)


@dataclass
class Loaded:
    added: Counter[str] = field(default_factory=Counter)
    """By kind: note, issue, change and step."""
    present: int = 0
    remarks: list[str] = field(default_factory=list)
    """What could not keep its name."""


def dump(db: sqlite3.Connection) -> Archive:
    everything = "1 ORDER BY e.id"
    aliases = "SELECT name, alias, key FROM note_aliases JOIN projects p ON p.id = project_id ORDER BY 1, 2"
    return Archive(
        list(rows.projects(db).values()),
        list(rows.notes(db, everything).values()),
        [NoteAlias(*row) for row in db.execute(aliases)],
        list(rows.issues(db, everything).values()),
        list(rows.changes(db, everything).values()),
        links.every(db),
    )


def load(db: sqlite3.Connection, archive: Archive) -> Loaded:
    return _Loader(db).load(archive)


class _Loader:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._loaded = Loaded()
        self._placed: dict[tuple[str, str, str], tuple[int, str]] = {}
        """The id and key that each entry has here, by its kind, project and key in the archive."""

    def load(self, archive: Archive) -> Loaded:
        db = self._db
        for project in archive.projects:
            rows.project_id(db, self._project(project.name), project.created_at)
        for project in archive.projects:
            for name in project.aliases:
                number = rows.project_id(db, self._project(project.name))
                self._alias(name, "project_aliases", {"alias": name}, {"project_id": number})
        for note in archive.notes:
            self._place("note", note, rows.notes, rows.add_note, lambda e: e.content)
        for alias in archive.note_aliases:
            key = self._placed.get(("note", alias.project, alias.key), (0, alias.key))[1]
            number = rows.project_id(db, self._project(alias.project))
            self._alias(
                alias.alias, "note_aliases", {"project_id": number, "alias": alias.alias}, {"key": key}
            )
        for issue in archive.issues:
            self._place("issue", issue, rows.issues, rows.put_issue, lambda e: astuple(e)[2:6])
        for change in archive.changes:
            self._change(change)
        for link in archive.links:
            self._link(link)
        return self._loaded

    def _project(self, name: str) -> str:
        name = name.strip()
        if name.lower() in RESERVED:
            return "old-default"
        find = "SELECT name FROM project_aliases JOIN projects p ON p.id = project_id WHERE alias = ?1"
        row = self._db.execute(
            f"SELECT name FROM projects WHERE name = ?1 UNION ALL {find}", (name,)
        ).fetchone()
        return str(row[0]) if row else name

    def _place(
        self,
        kind: str,
        entry: Entry,
        read: Callable[[sqlite3.Connection, str, tuple[str, str]], Mapping[int, Entry]],
        add: Callable[[sqlite3.Connection, Entry], int],
        gist: Callable[[Entry], object],
    ) -> int:
        project = self._project(entry.project)
        for key in _keys(entry.key):
            number, there = next(iter(read(self._db, rows.BY_KEY, (project, key)).items()), (0, None))
            if there is None:
                number = add(self._db, replace(entry, project=project, key=key))
                self._loaded.added[kind] += 1
                if key != entry.key:
                    self._loaded.remarks.append(
                        f"Another {kind} in {project} has the key '{entry.key}', so this one is '{key}'."
                    )
                break
            if gist(there) == gist(entry):
                self._loaded.present += 1
                break
        self._placed.setdefault((kind, entry.project, entry.key), (number, key))
        return number

    def _change(self, change: ProjectChange) -> None:
        bare = replace(change, steps=())
        number = self._place(
            "change", bare, rows.changes, rows.add_change, lambda e: (e.change_type, e.summary)
        )
        there = rows.changes(self._db, "e.id = ?", [number])[number]
        steps = [
            step for step in change.steps if astuple(step)[:4] not in {astuple(s)[:4] for s in there.steps}
        ]
        rows.add_steps(self._db, number, steps, change.updated_at if steps else "")
        self._loaded.added["step"] += len(steps)
        named = json.dumps(list(dict.fromkeys(there.issue_keys + change.issue_keys)))
        self._db.execute("UPDATE changes SET issue_keys = ? WHERE id = ?", (named, number))

    def _alias(self, name: str, table: str, identity: dict[str, object], meaning: dict[str, object]) -> None:
        row = identity | meaning
        columns, marks = ", ".join(row), ", ".join(f":{column}" for column in row)
        self._db.execute(f"INSERT OR IGNORE INTO {table} ({columns}) VALUES ({marks})", row)
        if not self._db.execute(f"SELECT 1 FROM {table} WHERE ({columns}) = ({marks})", row).fetchone():
            self._loaded.remarks.append(f"The alias '{name}' already names something else, and was left so.")

    def _link(self, link: Link) -> None:
        issue = self._placed.get(("issue", link.issue_project, link.issue_key))
        change = self._placed.get(("change", link.change_project, link.change_key))
        if issue and change:
            links.add(self._db, issue[0], change[0], link.linked_at)
        else:
            self._loaded.remarks.append(
                f"The link of issue '{link.issue_key}' and change '{link.change_key}' lacks one of its ends."
            )


def _keys(key: str) -> Iterator[str]:
    yield key
    yield from (f"{key}~{number}" for number in itertools.count(2))
