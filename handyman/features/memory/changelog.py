"""The change log: what was done to a project, step by step. It is only ever added to."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from handyman.errors import ToolError
from handyman.features.memory import dates, links, projects, rows
from handyman.features.memory.model import (
    ChangeType,
    Found,
    Issue,
    ProjectChange,
    Step,
    check_name,
    check_size,
    check_text,
)
from handyman.features.memory.projects import Projects
from handyman.features.memory.store import Store
from handyman.services import Services


@dataclass(frozen=True)
class LinkedChange:
    change: ProjectChange
    issues: list[Issue]


class ChangeLog:
    def __init__(self, services: Services) -> None:
        self._store = services.use(Store)
        self._projects = services.use(Projects)

    def add(
        self,
        key: str,
        change_type: ChangeType,
        summary: str,
        project: str = "",
        issue_keys: Sequence[str] = (),
    ) -> LinkedChange:
        check_name("key", key)
        check_text("summary", summary)
        with self._store.write() as db:
            name = self._projects.one(db, project).name
            if rows.id_of(db, "changes", name, key) is not None:
                raise ToolError(
                    f"Project {name} already has a change '{key}'. Add to it with add_change_step, "
                    "or choose another key."
                )
            named: list[str] = []
            for given in issue_keys:
                # Models also send several keys as one string.
                named += [given] if rows.id_of(db, "issues", name, given) else given.split(",")
            keys = tuple(dict.fromkeys(filter(None, map(str.strip, named))))
            change = ProjectChange(name, key, change_type, summary, issue_keys=keys)
            number = rows.add_change(db, change)
            links.link_change(db, number, change)
            return LinkedChange(change, links.issues_of(db, number))

    def add_step(
        self,
        key: str,
        text: str,
        project: str = "",
        date: str = "",
        details: str = "",
        files_changed: str = "",
    ) -> tuple[Step, LinkedChange]:
        check_text("step", text)
        check_size(details=details, files_changed=files_changed)
        step = Step(text, dates.day("date", date.strip() or "today"), details, files_changed)
        with self._store.write() as db:
            number = projects.locate(db, "changes", self._projects.one(db, project), key)
            change = rows.add_steps(db, number, [step], step.created_at)
            links.link_change(db, number, change)
            return step, LinkedChange(change, links.issues_of(db, number))

    def get(self, key: str, project: str = "") -> LinkedChange:
        with self._store.read() as db:
            number = projects.locate(db, "changes", self._projects.scope(db, project), key)
            return LinkedChange(rows.changes(db, "e.id = ?", [number])[number], links.issues_of(db, number))

    def find(
        self,
        project: str = "",
        change_type: str = "",
        query: str = "",
        date_from: str = "",
        date_to: str = "",
        limit: int = 50,
        offset: int = 0,
    ) -> Found[ProjectChange]:
        """List or search changes. One lies within the dates if it was recorded or has a step dated then."""
        first = dates.span("date_from", date_from)[0] if date_from.strip() else ""
        last = dates.span("date_to", date_to)[1] if date_to.strip() else "9999-12-31"
        if first > last:
            raise ToolError(f"date_from ({first}) is after date_to ({last}). Swap them.")
        passing = """? IN ('', e.change_type) AND (substr(e.created_at, 1, 10) BETWEEN ? AND ?
            OR EXISTS (SELECT 1 FROM steps WHERE change_id = e.id AND substr(date, 1, 10) BETWEEN ? AND ?))"""
        with self._store.read() as db:
            scope = self._projects.scope(db, project)
            values = [change_type, first, last, first, last]
            ids, elsewhere = projects.matching(db, "changes", scope, query, passing, values)
            page = ids[offset : offset + limit]
            changes = rows.changes(db, rows.BY_IDS, [json.dumps(page)])
        return Found(scope.name, [changes[number] for number in page], len(ids), elsewhere)
