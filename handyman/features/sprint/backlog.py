"""The backlog's format."""

from handyman.errors import ToolError
from handyman.text.lines import to_lf
from handyman.workspace.edits import operations

BACKLOG = "agent-os/backlog.md"


def with_task(backlog: str, title: str, description: str, tier: str, priority: str) -> str:
    # A line break in either would end the heading.
    title, tier = (" ".join(text.split()) for text in (title, tier))
    if not title:
        raise ToolError("title is empty. Say in a few words what is to be done.")
    task = f"### Tier {tier} — {title}\n**Priority:** {priority}\n\n{to_lf(description)}".rstrip("\n")
    end = to_lf(backlog)[-2:]
    gap = "\n" * (2 - (len(end) - len(end.rstrip("\n")))) if backlog else ""
    return operations.append(backlog, f"{gap}{task}\n")
