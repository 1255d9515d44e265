"""Makes changes so that they can be taken back.

Invariants: what a change replaces is on disk in the journal before the change is made. An edit is all
of its changes or none; one that a crash cuts short can be undone like any other. An undo is an edit.
"""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Literal

from handyman import limits
from handyman.advice import advice, is_offered
from handyman.errors import ToolError
from handyman.runtime.database import StoreError
from handyman.services import Services
from handyman.text.encoding import printable
from handyman.text.wording import shorten, size
from handyman.workspace.journal.changes import Change, ChangedMeanwhileError, State, Subject, current_state
from handyman.workspace.journal.locks import locked
from handyman.workspace.journal.records import Draft, Edit, Record, Records

log = logging.getLogger(__name__)

NOT_JOURNALLED = "Commands, aliases, imports and the change log are never undone."

_ADDITIONS_PER_PRUNING = 100
_FOLDER = State("folder").holding(())


class Journal:
    def __init__(self, services: Services) -> None:
        self.records = Records(services.settings.journal_file)
        self._lock_file = services.settings.state_dir / "locks"

    async def aclose(self) -> None:
        self.records.database.close()

    def lock(self, subject: Subject, targets: Iterable[str]) -> AbstractContextManager[None]:
        """Lock the targets. Hold the lock from reading them until `apply` has returned."""
        return locked(self._lock_file, (f"{subject.name}/{target}" for target in targets))

    def apply(
        self, subject: Subject, changes: Sequence[Change], tool: str, summary: str, undoes: int | None = None
    ) -> int:
        """Make the changes as one edit, and return its id."""
        draft = Draft(self.records.database, subject.name, tool, printable(summary), undoes)
        try:
            draft.finish([_save(draft, position, subject, change) for position, change in enumerate(changes)])
        except BaseException:
            draft.discard()
            raise
        try:
            subject.write(changes)
        except ChangedMeanwhileError:
            # Nothing was written. What looks like this edit's work is someone else's, and must stay.
            draft.discard()
            raise
        except ToolError as error:
            self._roll_back(subject, draft, error)
            raise
        self._prune()
        return draft.id

    def record_addition(self, subject: Subject, target: str, state: State, tool: str, summary: str) -> None:
        """Record a target that the caller is about to create, and keeps others from creating.

        Nothing is replaced, so losing this record would lose no data, and it is not synced to disk.
        """
        draft = Draft(self.records.database, subject.name, tool, printable(summary), None)
        draft.finish([Record(target, None, state)], synced=False)
        if draft.id % _ADDITIONS_PER_PRUNING == 0:
            self._prune()

    def undo(
        self, subject_named: Callable[[str], Subject], edit_id: int | None, *, force: bool = False
    ) -> str:
        """Undo an edit and say what was done. Without an id, take the newest that stands and is no undo."""
        with locked(self._lock_file, ["undo"]):
            edit, *earlier = self._edits_to_undo(edit_id)
            try:
                return self._undo(subject_named(edit.subject), edit, force=force)
            except ToolError as error:
                past = "".join(advice(f"To go past it, give edit_id={other.id}.") for other in earlier)
                raise ToolError(f"Cannot undo {edit.label}: {error}{past}") from None

    def _edits_to_undo(self, edit_id: int | None) -> list[Edit]:
        """Return the edit to undo. Without an id, add the one before it, for a refusal to name."""
        if edit_id is None:
            if edits := self.records.next_to_undo(2):
                return edits
            raise ToolError(f"There is nothing to undo. {NOT_JOURNALLED}")
        if edit := self.records.get(edit_id):
            return [edit]
        raise ToolError(f"There is no edit {edit_id}." + advice("list_edits shows those that are kept."))

    def _undo(self, subject: Subject, edit: Edit, *, force: bool) -> str:
        with self.lock(subject, (record.target for record in self.records.changes(edit.id))):
            changes = list(self._reversal(subject, edit.id, on_conflict="restore" if force else "refuse"))
            summary = f"edit {edit.id} ({edit.summary})" if edit.undoes is None else f"edit {edit.id}"
            by = self.apply(subject, changes, "undo_edit", summary, edit.id) if changes else None
            self.records.mark_undone(edit.id)
            left = [c.target for c in changes if c.after is None and _is_folder(subject, c)]
        if not changes:
            return f"Nothing to restore: all is as it was before {edit.label}."
        if len(left) == len(changes):
            text = f"Nothing was changed for {edit.label}."
        else:
            text = f"Undid {edit.label}." + (f" To redo it, undo edit {by}." if is_offered("edit_id") else "")
        if left:
            text += f" Left in place, as a folder that is not empty: {shorten(', '.join(left), 200)}."
        return text

    def _prune(self) -> None:
        try:
            self.records.prune()
        except StoreError as error:
            log.warning("Old edits were not pruned. %s", error)

    def _reversal(
        self, subject: Subject, edit_id: int, *, on_conflict: Literal["refuse", "restore", "skip"]
    ) -> Iterator[Change]:
        """Yield the changes that take an edit back.

        `on_conflict` says what happens to a target that something else has changed since.
        """
        for position, record in reversed(list(enumerate(self.records.changes(edit_id)))):
            now = current_state(subject, record.target)
            if now == record.before or (now != record.after and on_conflict == "skip"):
                continue
            if now != record.after and on_conflict == "refuse":
                raise ToolError(
                    f"{record.target} has changed since. "
                    + advice(
                        "With force=true it is restored anyway, and that can be undone too.", "Tell the user."
                    )
                )
            content = partial(self._saved_content, edit_id, position, record)
            yield Change(record.target, record.before, content, now)

    def _saved_content(self, edit_id: int, position: int, record: Record) -> Iterator[bytes]:
        """Yield what a change replaced, after checking that no other edit has pruned it meanwhile."""
        if record.before and record.before.holding(self.records.content(edit_id, position)) != record.before:
            raise ToolError(f"The journal no longer holds the earlier {record.target}.")
        yield from self.records.content(edit_id, position)

    def _roll_back(self, subject: Subject, draft: Draft, cause: ToolError) -> None:
        try:
            subject.write(list(self._reversal(subject, draft.id, on_conflict="skip")))
        except ToolError:
            how = advice(f"undo_edit {draft.id} reverts it.", f"the user can undo edit {draft.id}.")
            raise ToolError(f"{cause} Part of the change was made;{how}") from None
        draft.discard()


def _save(draft: Draft, position: int, subject: Subject, change: Change) -> Record:
    """Save what `change` will replace, and refuse if that is not what the change was based on."""

    def kept(content: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in content:
            draft.keep(position, chunk)
            if draft.size > limits.JOURNAL_BYTES:
                raise too_large_to_undo()
            yield chunk

    before: State | None
    with subject.read(change.target) as (state, content):
        before = state and state.holding(kept(content))
    if change.based_on is not None and before != change.based_on:
        raise ChangedMeanwhileError(change.target)
    return Record(change.target, before, change.after)


def _is_folder(subject: Subject, change: Change) -> bool:
    """True if the target was a folder before the change, and still is one."""
    return change.based_on == _FOLDER and current_state(subject, change.target) == _FOLDER


def too_large_to_undo() -> ToolError:
    return ToolError(
        f"This would destroy more than the {size(limits.JOURNAL_BYTES)} that the undo journal holds, "
        "so nothing was changed. If it must go for good, use a shell command."
    )
