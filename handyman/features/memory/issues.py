"""The issue tracker."""

import json
from dataclasses import dataclass, replace
from typing import Any

from handyman.errors import ToolError
from handyman.features.memory import links, projects, rows
from handyman.features.memory.entries import Entries
from handyman.features.memory.model import (
    Found,
    Issue,
    NotFoundError,
    ProjectChange,
    check_name,
    check_size,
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
