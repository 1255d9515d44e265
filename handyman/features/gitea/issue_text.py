"""Formats Gitea's issues as text for a model."""

from collections.abc import Iterable

from handyman.features.gitea.api import Record


def issue_line(issue: Record, *, with_state: bool = False) -> str:
    closed = " (closed)" if with_state and issue.get("state") == "closed" else ""
    # A line break in a title would pass for another issue.
    return f"#{issue['number']}: {' '.join(issue['title'].splitlines())}{closed}"


def describe_issue(issue: Record, comments: Iterable[Record]) -> str:
    facts = {
        "State": issue.get("state"),
        "Opened by": _byline(issue),
        "Labels": ", ".join(label["name"] for label in issue.get("labels") or ()),
        "Assignees": ", ".join(user["login"] for user in issue.get("assignees") or ()),
        "Milestone": (issue.get("milestone") or {}).get("title"),
        "URL": issue.get("html_url"),
    }
    head = "\n".join([issue_line(issue), *(f"{name}: {value}" for name, value in facts.items() if value)])
    replies = (f"Comment by {_byline(comment)}:\n{comment.get('body', '')}" for comment in comments)
    return "\n\n".join(filter(None, [head, issue.get("body"), *replies]))


def _byline(record: Record) -> str:
    author = record.get("original_author") or (record.get("user") or {}).get("login", "unknown")
    return f"{author} on {record.get('created_at', '')[:10]}"
