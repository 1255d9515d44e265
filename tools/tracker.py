"""The change log and the issue tracker."""

from collections.abc import Sequence
from typing import cast

from handyman.advice import advice
from handyman.errors import ToolError
from handyman.features.memory import formatting
from handyman.features.memory.formatting import answer, listing, page, passage, undoable
from handyman.features.memory.model import ChangeType, Issue, ProjectChange
from handyman.features.memory.tracker import ChangeLog, Issues, LinkedIssue, Updated
from handyman.services import Context
from handyman.text.wording import count


def add_project_change(
    ctx: Context, key: str, change_type: str, summary: str, project: str = "", issue_keys: Sequence[str] = ()
) -> str:
    added = ctx.use(ChangeLog).add(key, cast(ChangeType, change_type), summary, project, issue_keys)
    linked = {issue.key.casefold() for issue in added.issues}
    awaited = ", ".join(name for name in added.change.issue_keys if name.casefold() not in linked)
    text = f"Recorded change '{key}' in project {added.change.project}.{_linked('issues', added.issues)}"
    later = f" To be linked once stored as issues: {awaited}." if awaited else ""
    return answer(ctx, text + later)


def add_change_step(
    ctx: Context,
    change_key: str,
    step: str,
    project: str = "",
    date: str = "",
    details: str = "",
    files_changed: str = "",
) -> str:
    added, found = ctx.use(ChangeLog).add_step(change_key, step, project, date, details, files_changed)
    text = f"Added a step dated {added.date} to '{change_key}' in project {found.change.project}."
    return answer(ctx, text + _linked("issues", found.issues))


def list_project_changes(
    ctx: Context,
    project: str = "",
    change_type: str = "",
    date_from: str = "",
    date_to: str = "",
    offset: int = 0,
) -> str:
    found = ctx.use(ChangeLog).find(project, change_type, "", date_from, date_to, offset=offset)
    what = "such changes" if change_type or date_from or date_to else "changes"
    text = listing(found, what, lambda c: formatting.change_line(c, found.project), offset, ctx.max_chars)
    return answer(ctx, text)


def get_change_history(ctx: Context, change_key: str, project: str = "", offset: int = 0) -> str:
    found = ctx.use(ChangeLog).get(change_key, project)
    return answer(ctx, page(formatting.change_text(found.change, found.issues), offset, ctx.max_chars))


def search_project_changes(
    ctx: Context, query: str, project: str = "", change_type: str = "", offset: int = 0
) -> str:
    if not query.strip():
        raise ToolError(
            "'query' is empty. Give words to look for." + advice("list_project_changes lists all.")
        )
    found = ctx.use(ChangeLog).find(project, change_type, query, limit=10, offset=offset)

    def entry(change: ProjectChange) -> str:
        steps = passage("\n".join(map(formatting.step_text, change.steps)), query, 240)
        return formatting.change_line(change, found.project) + _below(steps)

    return answer(ctx, listing(found, "matching changes", entry, offset, ctx.max_chars))


def store_issue(
    ctx: Context,
    key: str,
    title: str = "",
    project: str = "",
    status: str = "",
    description: str = "",
    fixed_in_commit: str = "",
) -> str:
    fields = {
        "title": title,
        "status": status,
        "description": description,
        "fixed_in_commit": fixed_in_commit,
    }
    stored = ctx.use(Issues).store(key, project, **fields)
    if not isinstance(stored, Updated):
        text = f"Stored issue '{key}' ({stored.issue.status}) in project {stored.issue.project}."
        return answer(ctx, text + _linked("changes", stored.changes))
    changed = ", ".join(
        name for name in fields if getattr(stored.before, name) != getattr(stored.after, name)
    )
    what = f"issue '{key}' in project {stored.after.project}"
    text = f"Updated {changed} of {what}." if changed else f"Nothing differs from {what}."
    return answer(ctx, text + undoable(stored.edit_id))


def query_issues(
    ctx: Context, project: str = "", status: str = "", key: str = "", query: str = "", offset: int = 0
) -> str:
    found = ctx.use(Issues).find(project, status, key, query, 20, offset)

    def entry(item: LinkedIssue) -> str:
        related = f" ({count(len(item.changes), 'related change')})" if item.changes else ""
        description = passage(item.issue.description, query, 200)
        return formatting.issue_line(item.issue, found.project) + related + _below(description)

    what = "matching issues" if status or key or query else "issues"
    return answer(ctx, listing(found, what, entry, offset, ctx.max_chars))


def get_issue_details(ctx: Context, key: str, project: str = "", offset: int = 0) -> str:
    found = ctx.use(Issues).get(key, project)
    return answer(ctx, page(formatting.issue_text(found.issue, found.changes), offset, ctx.max_chars))


def update_issue_status(ctx: Context, key: str, status: str, project: str = "") -> str:
    updated = ctx.use(Issues).update(key, project, ctx.tool, status=status)
    news = f"was {updated.before.status}, and is now {status}" if updated.edit_id else f"is already {status}"
    return answer(ctx, f"Issue '{key}' in project {updated.after.project} {news}.")


def list_issues(ctx: Context, project: str = "", status: str = "", offset: int = 0) -> str:
    found = ctx.use(Issues).find(project, status, limit=100, offset=offset)
    what = f"{status} issues".strip()
    text = listing(
        found, what, lambda i: formatting.issue_line(i.issue, found.project), offset, ctx.max_chars
    )
    return answer(ctx, text)


def update_issue_project(ctx: Context, key: str, new_project: str, project: str = "") -> str:
    moved = ctx.use(Issues).move(key, new_project, project)
    old, new = moved.before.project, moved.after.project
    if old == new:
        return answer(ctx, f"Issue '{key}' is already in project {new}.")
    return answer(ctx, f"Moved issue '{key}' from project {old} to {new}.")


def _linked(kind: str, entries: Sequence[Issue | ProjectChange]) -> str:
    return f" Linked {kind}: {', '.join(entry.key for entry in entries)}." if entries else ""


def _below(text: str) -> str:
    return f"\n  {' '.join(text.split())}" if text else ""
