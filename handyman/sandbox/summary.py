"""Describes to a model how a command ended."""

from handyman.advice import advice
from handyman.sandbox.output import Output
from handyman.sandbox.process import Outcome


def describe(outcome: Outcome, max_output: int) -> str:
    """Return the verdict, and then both outputs within `max_output` characters."""
    parts = [verdict(outcome), both_outputs(outcome.stdout, outcome.stderr, max_output), git_note(outcome)]
    return "\n".join(filter(None, parts))


def verdict(outcome: Outcome) -> str:
    if outcome.ending == "timeout":
        longer = advice("Raise the timeout if it needs longer.")
        return f"Timed out after {outcome.seconds:.0f} s and was stopped.{longer}"
    return "Stopped." if outcome.ending == "stopped" else f"Exit code: {outcome.exit_code}"


def git_note(outcome: Outcome) -> str:
    if outcome.ok:
        return ""
    text = b"\n".join(output.head + output.tail for output in (outcome.stdout, outcome.stderr))
    if any(b"Read-only file system" in line and _is_about_git(line) for line in text.split(b"\n")):
        # The command may have been meant to discard a change, so committing is never advised outright.
        return (
            "Note: .git is read-only for commands, unless the user sets MCP_SANDBOX_GIT=write."
            + advice("If you meant to commit, use git_commit_checkpoint.")
            + advice("undo_edit takes back an edit.")
        )
    if b"ot a git repository" in text:
        note = (
            "Note: commands cannot see a git folder outside the workspace, as in a worktree or a subfolder."
        )
        return note + advice("git_status_diff and git_log can.", "git_status_diff can.")
    return ""


def both_outputs(stdout: Output, stderr: Output, limit: int) -> str:
    return "\n".join(f"{name}:\n{text}" for name, text in _texts(stdout, stderr, limit).items())


def joined_output(outcome: Outcome, limit: int) -> str:
    """Return stdout and stderr without their headings."""
    return "\n".join(_texts(outcome.stdout, outcome.stderr, limit).values())


def _texts(stdout: Output, stderr: Output, limit: int) -> dict[str, str]:
    """Cut stdout and stderr to `limit`. Each gets half of it, and whatever the other does not need."""
    errors = stderr.text(max(limit // 2, limit - len(stdout)))
    texts = {"stdout": stdout.text(limit - len(errors)), "stderr": errors}
    return {name: text.rstrip() for name, text in texts.items() if text.strip()}


def _is_about_git(line: bytes) -> bool:
    return b".git" in line or line.startswith((b"fatal:", b"error: could not lock"))
