"""Reads what has changed, and which operation git is in the middle of."""

import json
import os
from dataclasses import dataclass

from handyman.errors import ToolError
from handyman.features.git.invocation import Session, fields
from handyman.text.encoding import printable
from handyman.workspace.paths import ROOT

COMPARING = ("--no-renames", "--ignore-submodules=dirty")

_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}


@dataclass(frozen=True)
class Entry:
    code: str
    """The two letters of git's short status: the index, then the work tree."""
    path: str
    conflict: bool


@dataclass(frozen=True)
class Status:
    branch: str
    head: str
    """The hash of the last commit. It is empty before the first one."""
    operation: str
    entries: list[Entry]


async def read_status(session: Session, path: str = ROOT, *, every_file: bool) -> Status:
    """Return the status of `path`. Without `every_file`, an untracked folder is one entry."""
    untracked = "-uall" if every_file else "-unormal"
    output = await session.git(
        "status", "--porcelain=v2", "--branch", "-z", untracked, *COMPARING, *session.scope(path)
    )
    headers, entries = {}, []
    for record in fields(output):
        if record.startswith("#"):
            _, name, value = record.split(" ", 2)
            headers[name] = value
        else:
            kind, *parts = record.split(" ", _FIELDS_BEFORE_PATH[record[0]])
            entries.append(Entry("??" if kind == "?" else parts[0].replace(".", " "), parts[-1], kind == "u"))
    if session.prefix and not entries:
        await _require_not_ignored(session)
    git_dir = session.location.git_dir
    return Status(
        printable(headers["branch.head"]).replace("(detached)", "a detached HEAD"),
        headers["branch.oid"].replace("(initial)", ""),
        next((name for file, name in _OPERATIONS.items() if os.path.lexists(git_dir / file)), ""),
        entries,
    )


def shown(session: Session, path: str) -> str:
    """Return a path from git as the file tools take it, quoted if it would not fit on one line."""
    name = printable(path.removeprefix(session.prefix))
    return name if name.isprintable() else json.dumps(name, ensure_ascii=False)


async def _require_not_ignored(session: Session) -> None:
    """Refuse a workspace that git ignores, where "no changes" would pass for "your work is saved"."""
    if len(await session.script('git check-ignore "./$1" || [ $? = 1 ]', session.prefix.rstrip("/"))):
        raise ToolError(
            f"The repository at {session.location.top} ignores the whole workspace. "
            "`git init` in the workspace gives it a repository of its own."
        )
