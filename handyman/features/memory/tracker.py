"""The issue tracker, and the change log of what was done step by step, which is only ever added to."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from handyman.advice import advice
from handyman.errors import ToolError
from handyman.features.memory import dates, links, projects, rows
from handyman.features.memory.entries import Entries
from handyman.features.memory.model import (
    ChangeType,
    Found,
    Issue,
    NotFoundError,
    ProjectChange,
    Step,
    check_name,
    check_size,
    check_text,
    now,
)
from handyman.features.memory.projects import Projects
from handyman.features.memory.store import Store
from handyman.services import Services


@dataclass(frozen=True)
class LinkedIssue:
    issue: Issue
    changes: list[ProjectChange]


@dataclass(frozen=True)
class Updated:
    before: Issue
    after: Issue
    edit_id: int | None
    """The edit that made the update, or None if nothing differed."""


class Issues:
    def __init__(self, services: Services) -> None:
        self._store = services.use(Store)
        self._projects = services.use(Projects)
        self._entries = services.use(Entries)

    def store(self, key: str, project: str = "", **fields: str) -> LinkedIssue | Updated:
        """Add or update an issue. A blank field counts as left out, which is what models mean by it."""
        check_name("key", key)
        check_size(**fields)
        given: dict[str, Any] = {name: value for name, value in fields.items() if value.strip()}
        if "title" in given:
            with self._store.write() as db:
                name = self._projects.one(db, project).name
                if rows.id_of(db, "issues", name, key) is None:
                    issue = Issue(name, key, **given)
                    number = rows.put_issue(db, issue)
                    links.link_issue(db, number, issue)
                    self._entries.record_addition(issue, "store_issue")
                    return LinkedIssue(issue, links.changes_of(db, number))
        try:
            return self.update(key, project, "store_issue", **given)
        except NotFoundError as error:
            raise NotFoundError(f"{error} A new issue needs a title.") from None

    def update(self, key: str, project: str, tool: str, /, **fields: Any) -> Updated:
        """Change some of an issue's fields. The journal names `tool` as the cause."""
        name = self._projects.name_of(project)

        def attempt() -> Updated:
            before = self.get(key, name).issue
            if replace(before, **fields) == before:
                return Updated(before, before, None)
            after = replace(before, **fields, updated_at=now())
            return Updated(before, after, self._save(before, after, tool))

        return self._entries.exclusively("issue", name, attempt)

    def get(self, key: str, project: str = "") -> LinkedIssue:
        with self._store.read() as db:
            number = projects.locate(db, "issues", self._projects.scope(db, project), key)
            return LinkedIssue(rows.issues(db, "e.id = ?", [number])[number], links.changes_of(db, number))

    def find(
        self,
        project: str = "",
        status: str = "",
        key: str = "",
        query: str = "",
        limit: int = 50,
        offset: int = 0,
    ) -> Found[LinkedIssue]:
        with self._store.read() as db:
            scope = self._projects.scope(db, project)
            if key and not rows.select(db, "issues", "1", f"{scope.condition} AND key = ?", [key]).fetchone():
                raise projects.not_found(db, "issues", scope, key)
            passing = "? IN ('', e.status) AND ? IN ('', e.key)"
            ids, elsewhere = projects.matching(db, "issues", scope, query, passing, [status, key])
            page = ids[offset : offset + limit]
            issues = rows.issues(db, rows.BY_IDS, [json.dumps(page)])
            items = [LinkedIssue(issues[number], links.changes_of(db, number)) for number in page]
        return Found(scope.name, items, len(ids), elsewhere)

    def move(self, key: str, new_project: str, project: str = "") -> Updated:
        """Move an issue to another project. It keeps its links, and gains those of its new project."""
        check_name("new_project", new_project)
        return self.update(key, project, "update_issue_project", project=self._projects.name_of(new_project))

    def _save(self, before: Issue, after: Issue, tool: str) -> int:
        key, old, new = before.key, before.project, after.project
        if new == old:
            return self._entries.replace(before, after, tool, f"issue '{key}' in {old}")
        with self._store.read() as db:
            if rows.id_of(db, "issues", new, key) is not None:
                raise ToolError(f"Project {new} already has an issue '{key}', so nothing was moved.")
        return self._entries.move(before, after, tool, f"issue '{key}' from {old} to {new}")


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
                    f"Project {name} already has a change '{key}'."
                    + advice("Add to it with add_change_step, or choose another key.", "Choose another key.")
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
