"""The tools that list edits and undo them."""

import re
from datetime import UTC, datetime
from functools import partial

from handyman.advice import advice
from handyman.errors import ToolError
from handyman.features.memory.entries import Entries
from handyman.services import Context
from handyman.text.clip import clip_text
from handyman.text.wording import shorten
from handyman.workspace.files import Files
from handyman.workspace.journal.changes import Subject
from handyman.workspace.journal.journal import NOT_JOURNALLED, Journal
from handyman.workspace.journal.records import Edit
from handyman.workspace.paths import ROOT, Workspace


def list_edits(ctx: Context, path: str = ROOT, limit: int = 20) -> str:
    target = ctx.use(Workspace).resolve(path, follow=False)
    edits = ctx.use(Journal).records.newest(limit + 1, Files.name, "" if target == ROOT else target)
    rows = [_row(edit) for edit in edits[:limit]]
    if len(edits) > limit:
        rows.append("[There are older edits. Raise limit.]")
    return clip_text("\n".join(rows), ctx.max_chars, "Give a path to see older edits.") or "No edits."


def _row(edit: Edit) -> str:
    when = datetime.fromtimestamp(edit.time, UTC)
    undone = " (undone)" if edit.undone else ""
    return f"{edit.id}: {when:%Y-%m-%d %H:%M}Z {edit.tool} {shorten(edit.summary, 200)}{undone}"


def undo_edit(ctx: Context, edit_id: str = "", force: bool = False) -> str:
    chosen = _parse_id(edit_id) if edit_id else None
    # A leftover would keep a folder that the edit made from being removed.
    ctx.use(Files).sweep()
    text = ctx.use(Journal).undo(partial(_subject, ctx), chosen, force=force)
    # The caller may have meant something later, which the journal never saw.
    return text if chosen else f"{text} That was the newest edit of a file, note or issue. {NOT_JOURNALLED}"


def _parse_id(given: str) -> int | None:
    """Parse an edit's id. Return None for 0, which a model sends when it means no id."""
    number = re.fullmatch(r"(?:edit)?[ #]*([0-9]{1,15})", given.strip().lower())
    if not number:
        raise ToolError(f"'{shorten(given)}' is not an edit's id." + advice("list_edits shows the ids."))
    return int(number[1]) or None


def _subject(ctx: Context, name: str) -> Subject:
    return ctx.use(Files) if name == Files.name else ctx.use(Entries)
