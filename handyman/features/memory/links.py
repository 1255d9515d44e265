"""Links between issues and changes, which are made automatically, whichever of the two is written first."""

import re
import sqlite3
from collections.abc import Iterable

from handyman.features.memory import rows
from handyman.features.memory.model import Issue, Link, ProjectChange, now
from handyman.text.terms import UNSPACED

Held = tuple[str, str, str]
"""A link as its issue sees it: the change's project and key, and when they were linked."""

_LETTER = rf"[^\W{UNSPACED}]"
# `bug-1` is not mentioned by `bug-12`, `bug-1-b` or `bug-1.2`, but it is at the end of a sentence.
_WORD_GOES_ON = re.compile(rf"[-.]?{_LETTER}")


def add(db: sqlite3.Connection, issue_id: int, change_id: int, time: str = "") -> None:
    db.execute("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", (issue_id, change_id, time or now()))


def link_issue(db: sqlite3.Connection, number: int, issue: Issue) -> None:
    for change_id, change in rows.changes(db, "p.name = ?", [issue.project]).items():
        if _refers(*_references(change), issue.key):
            add(db, number, change_id)


def link_change(db: sqlite3.Connection, number: int, change: ProjectChange) -> None:
    names, text = _references(change)
    for issue_id, key in rows.select(db, "issues", "e.id, key", "p.name = ?", [change.project]).fetchall():
        if _refers(names, text, key):
            add(db, issue_id, number)


def held_by(db: sqlite3.Connection, issue_id: int | None) -> list[Held]:
    query = """SELECT name, key, linked_at FROM links JOIN changes c ON c.id = change_id
        JOIN projects p ON p.id = project_id WHERE issue_id = ?"""
    return [tuple(row) for row in db.execute(query, (issue_id,))]


def restore(db: sqlite3.Connection, issue_id: int, held: Iterable[Held]) -> None:
    for project, key, time in held:
        if change_id := rows.id_of(db, "changes", project, key):
            add(db, issue_id, change_id, time)


def changes_of(db: sqlite3.Connection, issue_id: int) -> list[ProjectChange]:
    linked = "e.id IN (SELECT change_id FROM links WHERE issue_id = ?) ORDER BY e.id"
    return list(rows.changes(db, linked, [issue_id]).values())


def issues_of(db: sqlite3.Connection, change_id: int) -> list[Issue]:
    linked = "e.id IN (SELECT issue_id FROM links WHERE change_id = ?) ORDER BY e.id"
    return list(rows.issues(db, linked, [change_id]).values())


def every(db: sqlite3.Connection) -> list[Link]:
    query = """SELECT ip.name, i.key, cp.name, c.key, linked_at FROM links
        JOIN issues i ON i.id = issue_id JOIN projects ip ON ip.id = i.project_id
        JOIN changes c ON c.id = change_id JOIN projects cp ON cp.id = c.project_id ORDER BY 1, 2, 3, 4"""
    return [Link(*row) for row in db.execute(query)]


def _references(change: ProjectChange) -> tuple[set[str], str]:
    """Return the keys that a change names, and the text in which it may mention others."""
    text = "\n".join([change.summary, *(f"{step.step}\n{step.details}" for step in change.steps)])
    return {name.casefold() for name in (change.key, *change.issue_keys)}, text.casefold()


def _refers(names: set[str], text: str, key: str) -> bool:
    """True if `key` is one of `names`, or stands in `text` as a whole token."""
    key = key.casefold()
    if key in names:
        return True
    at = text.find(key)
    while at >= 0:
        before = text[max(0, at - 2) : at][::-1]
        if not _WORD_GOES_ON.match(before) and not _WORD_GOES_ON.match(text, at + len(key)):
            return True
        at = text.find(key, at + 1)
    return False
