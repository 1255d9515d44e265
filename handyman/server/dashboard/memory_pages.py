"""The Memory pages. These only read: a change is a tool call."""

from dataclasses import asdict

from handyman.features.memory.formatting import passage
from handyman.features.memory.notes import Notes
from handyman.features.memory.projects import Projects
from handyman.features.memory.recall import Recall
from handyman.features.memory.tracker import ChangeLog, Issues
from handyman.server.dashboard.query import Query

_NOTES = ("query_context",)
_ISSUES = ("query_issues", "get_issue_details")
_CHANGES = ("get_change_history",)


def projects(query: Query) -> object:
    query.require("list_projects", *_NOTES, *_ISSUES, *_CHANGES)
    service = query.services.use(Projects)
    current = service.current()
    return {
        "current": current,
        "all": [*dict.fromkeys([current, *(o.project.name for o in service.overviews())])],
    }


def notes(query: Query) -> object:
    query.require(*_NOTES)
    words, use = query["q"].strip(), query.services.use
    # One more note is fetched than is shown, since a search does not count what it leaves out.
    wanted = (query["project"], query.limit + 1)
    found = use(Recall).search(words, *wanted) if words else use(Notes).newest(*wanted)
    items = [asdict(n) | {"content": passage(n.content, words, 180)} for n in found.items[: query.limit]]
    return {"items": items, "more": len(found.items) > query.limit, "elsewhere": found.elsewhere}


def note(query: Query) -> object:
    query.require(*_NOTES)
    return asdict(query.services.use(Notes).get(query["key"], query["project"])[0])


def issues(query: Query) -> object:
    query.require(*_ISSUES)
    found = query.services.use(Issues).find(query["project"], query["status"], "", query["q"], query.limit)
    linked = any(map(query.may, _CHANGES))
    items = [
        asdict(item.issue)
        | {"changes": [{"key": c.key, "project": c.project} for c in item.changes if linked]}
        for item in found.items
    ]
    return {"items": items, "more": found.total > query.limit, "elsewhere": found.elsewhere}


def changes(query: Query) -> object:
    query.require(*_CHANGES)
    log = query.services.use(ChangeLog)
    found = log.find(query["project"], query=query["q"], limit=query.limit)
    items = [
        asdict(change)
        | {
            "issues": [
                {"key": issue.key, "project": issue.project, "title": issue.title, "status": issue.status}
                for issue in log.get(change.key, change.project).issues
            ]
        }
        for change in found.items
    ]
    return {"items": items, "more": found.total > query.limit, "elsewhere": found.elsewhere}
