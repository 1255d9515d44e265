"""Commits all that has changed in the workspace.

Invariant: the commit is built on private copies of the index, with no lock in the repository. So a call
that is refused, cancelled or timed out leaves the branch and the index as they were. Only the last,
short step takes locks, and it is never cancelled.
"""

import asyncio
import os
from collections.abc import Iterable, Sequence

from handyman.errors import ToolError
from handyman.features.git.index_file import Index
from handyman.features.git.invocation import Git, Session, fields
from handyman.features.git.status import COMPARING, Status, read_status, shown
from handyman.runtime.threads import in_thread
from handyman.services import Progress, Services
from handyman.text.wording import count, shorten

_ATTEMPTS = 4
_NAMED = 10

_FILTERS = 'git check-attr -z --stdin filter <"$SCRATCH/present"'
_STAGE = """
export GIT_INDEX_FILE="$SCRATCH/staged"
git update-index -z --force-remove --stdin <"$SCRATCH/gone"
git update-index -z --add --remove --replace --stdin <"$SCRATCH/present"
git diff --cached --raw --no-abbrev -z "$@"
"""
# The tree starts from the last commit, because the index may hold what was staged outside the workspace.
_COMMIT = """
export GIT_INDEX_FILE="$SCRATCH/tree"
[ -z "$2" ] || export GIT_AUTHOR_NAME="$2"
[ -z "$3" ] || export GIT_AUTHOR_EMAIL="$3"
git read-tree "${1:---empty}"
git update-index -z --index-info <"$SCRATCH/changes"
tree=$(git write-tree --missing-ok)
git commit-tree ${1:+-p "$1"} "$tree" <"$SCRATCH/message"
"""
_MOVE_BRANCH = 'git update-ref -m "$1" HEAD "$2" "$3"'


class Checkpoints:
    def __init__(self, services: Services) -> None:
        self._git = services.use(Git)
        self._lock = asyncio.Lock()

    async def commit(self, message: str, author: Sequence[str], progress: Progress) -> str:
        """Commit every change. `author` is a name and an email address, each of which may be empty."""
        message = message.strip()
        if not message:
            raise ToolError("The message is empty. Say in a line what changed.")
        if any("\0" in text for text in (message, *author)):
            raise ToolError("A commit's message and author cannot contain a NUL character.")
        async with self._lock, self._git.session(progress) as session:
            for _ in range(_ATTEMPTS):
                if answer := await _attempt(session, message, author):
                    return answer
        raise ToolError("Nothing was committed: another git keeps changing the index. Try again.")


async def _attempt(session: Session, message: str, author: Sequence[str]) -> str | None:
    """Try to commit and return the answer, or None if another git changed the index meanwhile."""
    index = Index(session.location.git_dir)
    await in_thread(index.copy_to, session.folder / "staged")
    status = await read_status(session, every_file=True)
    _require_settled(session, status)
    await _require_ignore_file(session, status)
    # For an untracked repository, git would record a hash and none of the files.
    nested = [entry.path for entry in status.entries if entry.path.endswith("/")]
    note = f"\nLeft out, as repositories of their own: {_some(session, nested)}" if nested else ""
    changes = await _stage(session, status) if status.entries else {}
    if not changes:
        return f"Nothing to commit: no changes on {status.branch}.{note}"
    await _write(session, "changes", (f"{entry}\t{path}" for path, entry in changes.items()))
    await in_thread((session.folder / "message").write_bytes, f"{message}\n".encode("utf-8", "replace"))
    made = await session.script(_COMMIT, status.head, *(part.strip() for part in author), writes=True)
    commit = made.text().strip()
    reason = f"checkpoint: {shorten(message.splitlines()[0], 200)}"
    landing = asyncio.ensure_future(_land(session, index, reason, commit, status.head))
    try:
        if not await asyncio.shield(landing):
            return None
    except asyncio.CancelledError:
        await asyncio.shield(asyncio.gather(landing, return_exceptions=True))
        raise
    files = f"{count(len(changes), 'file')} ({_some(session, list(changes))})"
    return f"Committed {commit[:10]} on {status.branch}: {files}.{note}"


def _require_settled(session: Session, status: Status) -> None:
    if status.operation:
        raise ToolError(
            f"Nothing was committed: a {status.operation} is in progress. Ask the user to finish or abort it."
        )
    if conflicts := [entry.path for entry in status.entries if entry.conflict]:
        raise ToolError(
            f"Nothing was committed: there are conflicts in {_some(session, conflicts)}. "
            "Resolve them, and ask the user to `git add` those files."
        )


async def _require_ignore_file(session: Session, status: Status) -> None:
    """Refuse if git cannot see the repository's ignore file, since it would commit what that keeps out."""
    matters = session.ignore_file and any(entry.code == "??" for entry in status.entries)
    if matters and not len(await session.script('[ ! -r "$1" ] || echo seen', session.ignore_file)):
        raise ToolError(
            f"Nothing was committed: the repository's ignore file {session.ignore_file} is outside the "
            "sandbox. Ask the user to add it to MCP_SANDBOX_READ."
        )


async def _stage(session: Session, status: Status) -> dict[str, str]:
    """Stage all changes, and return the mode and hash of each path that differs from the last commit."""
    unstaged = [entry for entry in status.entries if entry.code[1] != " " and not entry.path.endswith("/")]
    await _write(session, "gone", (entry.path for entry in unstaged if entry.code[1] == "D"))
    await _write(session, "present", (entry.path for entry in unstaged if entry.code[1] != "D"))
    found = fields(await session.script(_FILTERS))
    filters = zip(found[::3], found[2::3], strict=True)
    if needed := {path: name for path, name in filters if name not in ("unspecified", "unset", "set")}:
        names = shorten(", ".join(sorted(set(needed.values()))))
        raise ToolError(
            f"Nothing was committed: {_some(session, list(needed))} must go through a git filter ({names}), "
            "which cannot run here. Ask the user to `git add` or commit those files, then try again."
        )
    raw = fields(await session.script(_STAGE, *COMPARING, *session.scope(), writes=True))
    # A record is ":old-mode new-mode old-hash new-hash letter", and a new mode of zero removes the path.
    return {path: " ".join(record.split()[1:4:2]) for record, path in zip(raw[::2], raw[1::2], strict=True)}


async def _land(session: Session, index: Index, reason: str, commit: str, parent: str) -> bool:
    """Move the branch and replace the index. Return False if another git has changed the index."""
    # If this server is killed, this file lets the next session tell whether the branch has moved.
    await in_thread((session.folder / "commit").write_text, commit, "ascii")
    if not await in_thread(index.lock, session.folder / "staged"):
        return False
    try:
        await session.script(_MOVE_BRANCH, reason, commit, parent, writes=True)
    except BaseException:
        index.unlock()
        raise
    index.replace()
    return True


async def _write(session: Session, name: str, records: Iterable[str]) -> None:
    data = (os.fsencode(record) + b"\0" for record in records)
    await in_thread(lambda: (session.folder / name).write_bytes(b"".join(data)))


def _some(session: Session, paths: Sequence[str]) -> str:
    more = f" and {len(paths) - _NAMED} more" if len(paths) > _NAMED else ""
    return ", ".join(shorten(shown(session, path), 120) for path in paths[:_NAMED]) + more
