"""Makes changes so that they can be taken back.

Invariants: what a change replaces is on disk in the journal before the change is made. An edit is all
of its changes or none; one that a crash cuts short can be undone like any other. An undo is an edit.
"""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal

from handyman import limits
from handyman.errors import ToolError
from handyman.journal.changes import Change, ChangedMeanwhileError, State, Subject, current_state
from handyman.journal.locks import locked
from handyman.journal.records import Draft, Edit, Record, Records
from handyman.services import Services
from handyman.store.database import StoreError
from handyman.text.encoding import printable
from handyman.text.wording import size

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Undone:
    edit: Edit
    by: int | None
    """The undo's own id; None when everything was in its earlier state already."""


class Journal:
    def __init__(self, services: Services) -> None:
        self.records = Records(services.settings.state_dir / "journal.db")
        self._lock_file = services.settings.state_dir / "locks"

    async def aclose(self) -> None:
        self.records.database.close()

    def lock(self, subject: Subject, targets: Iterable[str]) -> AbstractContextManager[None]:
        """Hold this from reading the targets until `apply` has returned."""
        return locked(self._lock_file, (f"{subject.name}/{target}" for target in targets))

    def apply(
        self, subject: Subject, changes: Sequence[Change], tool: str, summary: str, undoes: int | None = None
    ) -> int:
        """Makes the changes as one edit, and gives its id."""
        draft = Draft(self.records.database, subject.name, tool, printable(summary), undoes)
        try:
            draft.finish([_save(draft, position, subject, change) for position, change in enumerate(changes)])
        except BaseException:
            with suppress(StoreError):
                draft.discard()
            raise
        try:
            subject.write(changes)
        except ToolError as error:
            self._roll_back(subject, draft, error)
            raise
        try:
            self.records.prune()
        except StoreError as error:
            log.warning("Old edits were not pruned. %s", error)
        return draft.id

    def undo(
        self, subject_named: Callable[[str], Subject], edit_id: int | None, *, force: bool = False
    ) -> Undone:
        """With no id, the newest edit that still stands and is not an undo itself."""
        with locked(self._lock_file, ["undo"]):
            edit = self._edit_to_undo(edit_id)
            subject = subject_named(edit.subject)
            with self.lock(subject, (record.target for record in self.records.changes(edit.id))):
                changes = list(self._reversal(subject, edit.id, on_conflict="restore" if force else "refuse"))
                summary = f"edit {edit.id} ({edit.summary})" if edit.undoes is None else f"edit {edit.id}"
                by = self.apply(subject, changes, "undo_edit", summary, edit.id) if changes else None
                self.records.mark_undone(edit.id)
            return Undone(edit, by)

    def _edit_to_undo(self, edit_id: int | None) -> Edit:
        edit = self.records.latest_to_undo() if edit_id is None else self.records.get(edit_id)
        if edit is None and edit_id is None:
            raise ToolError("There is nothing to undo. What a command did is not journalled.")
        if edit is None:
            raise ToolError(f"There is no edit {edit_id}. list_edits shows those that are kept.")
        return edit

    def _reversal(
        self, subject: Subject, edit_id: int, *, on_conflict: Literal["refuse", "restore", "skip"]
    ) -> Iterator[Change]:
        """`on_conflict` is for a target that something else has changed since."""
        for position, record in reversed(list(enumerate(self.records.changes(edit_id)))):
            now = current_state(subject, record.target)
            if now == record.before or (now != record.after and on_conflict == "skip"):
                continue
            if now != record.after and on_conflict == "refuse":
                raise ToolError(
                    f"{record.target} has changed since edit {edit_id}, so nothing was undone. "
                    "With force=true it is restored anyway, and that can be undone too."
                )
            content = partial(self._saved_content, edit_id, position, record)
            yield Change(record.target, record.before, content, now)

    def _saved_content(self, edit_id: int, position: int, record: Record) -> Iterator[bytes]:
        """Checked first, since another edit may have pruned it meanwhile."""
        if record.before and record.before.holding(self.records.content(edit_id, position)) != record.before:
            raise ToolError(f"The journal no longer holds the earlier {record.target}.")
        yield from self.records.content(edit_id, position)

    def _roll_back(self, subject: Subject, draft: Draft, cause: ToolError) -> None:
        try:
            subject.write(list(self._reversal(subject, draft.id, on_conflict="skip")))
        except ToolError:
            raise ToolError(
                f"{cause} Part of the change was made; undo_edit {draft.id} reverts it."
            ) from None
        with suppress(StoreError):
            draft.discard()


def _save(draft: Draft, position: int, subject: Subject, change: Change) -> Record:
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


def too_large_to_undo() -> ToolError:
    return ToolError(
        f"This would destroy more than the {size(limits.JOURNAL_BYTES)} that the undo journal holds, "
        "so nothing was changed. If it must go for good, use run_command."
    )
