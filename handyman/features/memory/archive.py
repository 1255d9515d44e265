"""A whole memory as data. Export, import, adoption and restoring all go through it.

Invariant: loading replaces nothing. An entry that differs from the one with its key is added as `key~2`.
"""

import itertools
import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import TypeVar

from handyman.features.memory import links, rows
from handyman.features.memory.model import (
    RESERVED,
    Issue,
    Link,
    Note,
    NoteAlias,
    Project,
    ProjectChange,
    Step,
)

Entry = TypeVar("Entry", Note, Issue, ProjectChange)

_Place = tuple[int, str]
"""An entry's id and key in the database."""

# Two entries, or two steps, are the same if these fields are equal.
_CONTENT = {
    "note": attrgetter("content"),
    "issue": attrgetter("title", "status", "description", "fixed_in_commit"),
    "change": attrgetter("change_type", "summary"),
    "step": attrgetter("step", "date", "details", "files_changed"),
}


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
    """How many were added of each kind: note, issue, change and step."""
    present: int = 0
    remarks: list[str] = field(default_factory=list)
    """A sentence for each entry that was renamed, and for each alias or link that was left out."""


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
        self._placed: dict[tuple[str, str, str], _Place] = {}
        """Where each entry went, by its kind, project and key in the archive."""
        self._variants: dict[tuple[str, str, str], tuple[Iterator[str], dict[object, _Place]]] = {}
        """For each key, those of `key`, `key~2`, ... that are still untried, and what the others hold."""

    def load(self, archive: Archive) -> Loaded:
        db = self._db
        for project in archive.projects:
            rows.project_id(db, self._project(project.name), project.created_at)
        for project in archive.projects:
            for name in project.aliases:
                number = rows.project_id(db, self._project(project.name))
                self._alias("project_aliases", {"alias": name}, {"project_id": number})
        for note in archive.notes:
            self._place("note", note, rows.notes, rows.add_note)
        for alias in archive.note_aliases:
            key = self._placed.get(("note", alias.project, alias.key), (0, alias.key))[1]
            number = rows.project_id(db, self._project(alias.project))
            self._alias("note_aliases", {"project_id": number, "alias": alias.alias}, {"key": key})
        for issue in archive.issues:
            self._place("issue", issue, rows.issues, rows.put_issue)
        versions = defaultdict(list)
        for change in archive.changes:
            number = self._place("change", replace(change, steps=()), rows.changes, rows.add_change)
            versions[number].append(change)
        for number, changes in versions.items():
            self._merge(number, changes)
        for link in archive.links:
            self._link(link)
        return self._loaded

    def _project(self, name: str) -> str:
        """Return the name that an archive's project has in the database, where it may be an alias."""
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
    ) -> int:
        """Add the entry under the first free key, unless it is there already, and return its id."""
        project, content = self._project(entry.project), _CONTENT[kind]
        untried, known = self._variants.setdefault((kind, project, entry.key), (_keys(entry.key), {}))
        while content(entry) not in known:
            key = next(untried)
            found = read(self._db, rows.BY_KEY, (project, key))
            if not found:
                known[content(entry)] = add(self._db, replace(entry, project=project, key=key)), key
                self._loaded.added[kind] += 1
                if key != entry.key:
                    self._loaded.remarks.append(
                        f"Another {kind} in {project} has the key '{entry.key}', so this one is '{key}'."
                    )
                break
            ((number, there),) = found.items()
            known.setdefault(content(there), (number, key))
        else:
            self._loaded.present += 1
        place = known[content(entry)]
        self._placed.setdefault((kind, entry.project, entry.key), place)
        return place[0]

    def _merge(self, number: int, versions: list[ProjectChange]) -> None:
        """Give a stored change the steps and issue keys that only the archive's versions of it have."""
        there, content = rows.changes(self._db, "e.id = ?", [number])[number], _CONTENT["step"]
        known, time = set(map(content, there.steps)), ""
        steps: list[Step] = []
        for change in versions:
            if new := [step for step in change.steps if content(step) not in known]:
                known.update(map(content, new))
                steps += new
                time = max(time, change.updated_at)
        if steps:
            rows.add_steps(self._db, number, steps, time)
            self._loaded.added["step"] += len(steps)
        named = dict.fromkeys(key for change in (there, *versions) for key in change.issue_keys)
        self._db.execute("UPDATE changes SET issue_keys = ? WHERE id = ?", (json.dumps(list(named)), number))

    def _alias(self, table: str, identity: dict[str, object], meaning: dict[str, object]) -> None:
        """Add an alias, unless the `identity` columns already have another `meaning`."""
        name, row = identity["alias"], identity | meaning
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
