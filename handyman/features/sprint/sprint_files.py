"""The names of a sprint's files, how they are read, and the backlog's format."""

from handyman import limits
from handyman.errors import ToolError
from handyman.text.lines import to_lf
from handyman.workspace.edits import operations
from handyman.workspace.paths import Workspace

BACKLOG = "agent-os/backlog.md"
PHASES = ("discovery", "design", "implementation", "verification", "integration", "retrospective")
FILE_BYTES = 16 * limits.MIB


def artifact_name(cycle_id: int, phase: str) -> str:
    return f"sprint-{cycle_id}-{phase}.md"


def read_text(workspace: Workspace, name: str) -> str | None:
    """Return a file's text, or None if there is no such file."""
    path = workspace.resolve(name)
    if workspace.status(path) is None:
        return None
    return workspace.read_text(path, FILE_BYTES, "The file tools can still read it.")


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
