"""Adds a task to the backlog, which is a Markdown file with a heading for each task."""

from handyman.errors import ToolError
from handyman.text.lines import to_lf
from handyman.workspace.edits import operations

BACKLOG = "agent-os/backlog.md"


def with_task(backlog: str, title: str, description: str, tier: str, priority: str) -> str:
    # A line break in the title or the tier would end the heading.
    title, tier = (" ".join(text.split()) for text in (title, tier))
    if not title:
        raise ToolError("title is empty. Say in a few words what is to be done.")
    task = f"### Tier {tier} — {title}\n**Priority:** {priority}\n\n{to_lf(description)}".rstrip("\n")
    # One blank line separates the task from what is there.
    plain = to_lf(backlog)
    gap = "" if not plain or plain.endswith("\n\n") else "\n" if plain.endswith("\n") else "\n\n"
    return operations.append(backlog, f"{gap}{task}\n")
