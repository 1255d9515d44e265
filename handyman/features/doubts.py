"""Holds back an edit that a small model often sends in place of another call, until the request is known.

Invariant: an edit that is sent again goes through.
"""

import re

from handyman.errors import ToolError
from handyman.features.debugging.leads import Fixing, to_run
from handyman.features.debugging.suspects import is_test
from handyman.features.evident import as_order, is_for_all_files
from handyman.features.guards.file_kinds import kind_of
from handyman.features.llm.messages import ToolCall
from handyman.features.meant_line import to_edit_line
from handyman.features.orders import without_looking
from handyman.features.undo_order import was_changed_last
from handyman.registry.meant import is_placeholder
from handyman.services import Context
from handyman.text import intents
from handyman.workspace.hearing import ASK, ask, may_ask, part_about
from handyman.workspace.missed_edit import CopyLinesError
from handyman.workspace.search.closest import DECLARING
from handyman.workspace.search.keywords import Keywords
from handyman.workspace.shown import Shown
from handyman.workspace.window import quoted_file

_LOOKED_AT_CHARS = 20_000
_AGAIN = "Call {} again."
_NOT_YET = f"Nothing was changed yet. {ASK}"


def before_replacing(ctx: Context, path: str, text: str, old: str, new: str, *, every: bool) -> None:
    """Doubt a new name for a function or a setting, and "null". They are sent for a fix and a removal."""
    if not may_ask(ctx):
        return
    is_void = is_placeholder(new) and kind_of(path) != "code"
    is_rename = not every and old.isidentifier() and new.isidentifier() and kind_of(path) == "code"
    is_rename = is_rename and bool(re.search(rf"(?m)(?:^[^\w\n]*|\b{DECLARING}){old}\b", text))

    def follow(request: str) -> str:
        if is_void and intents.asks_to_take_off(part_about(request, old)):
            return as_order(ToolCall("delete_line", {"path": path, "text": old}))
        if order := without_looking(ctx, request):
            return order
        if is_rename and is_for_all_files(ctx.services, part_about(request, old), old):
            return f'Call {ctx.tool} again with path="." and replace_all=true.'
        if is_void or new in request or intents.speaks_of_renaming(request):
            return _AGAIN.format(ctx.tool)
        order = to_edit_line(ctx, path, request, ctx.tool)
        return (
            order or f"{quoted_file(ctx, path)}\nKeep the name {old}. Call {ctx.tool} for the value.".strip()
        )

    if (is_void or is_rename) and ask(ctx, follow) == ASK:
        raise ToolError(_NOT_YET)


def before_appending(ctx: Context, path: str, text: str, content: str) -> None:
    """Doubt a line that says what one line of the file says already. It is sent to update that line."""
    if not may_ask(ctx) or len(text) > _LOOKED_AT_CHARS or len((words := Keywords(content)).stems) < 2:
        return
    alike = [line.strip() for line in text.splitlines() if len(words.within(line)) == len(words.stems)]
    if len(alike) != 1:
        return

    def follow(request: str) -> str:
        if not intents.speaks_of_updating(request):
            return _AGAIN.format(ctx.tool)
        return (
            f'{path} has this line:\n{alike[0]}\nCall replace_in_file with path="{path}", '
            "that line as old_text and the changed line as new_text."
        )

    if ask(ctx, follow) == ASK:
        raise ToolError(_NOT_YET)


def after_miss(ctx: Context, path: str, refusal: ToolError, *, is_same: bool = False) -> ToolError:
    """Return the refusal of a missed edit, or a better one where a test or an undo may be what is needed."""
    if not may_ask(ctx):
        return refusal
    if (trial := ctx.use(Fixing).trial) and path in trial.paths:
        if not is_same:
            return refusal
        return ToolError(
            f"Nothing was changed: you did not correct the line. The test says:\n{trial.failure.summary}\n"
            f"Call {ctx.tool} again, with a new_text that is different and makes the test pass."
        )
    is_guess = isinstance(refusal, CopyLinesError)
    is_unread = not ctx.use(Shown).of(path).read
    if is_unread and is_test(path) and (run := to_run(ctx, path)):
        return ToolError(f"Nothing was changed: {path} is a test, and the bug is seldom in the test. {run}")
    if ASK in str(refusal) or not ((is_guess and is_unread) or was_changed_last(ctx.services, path)):
        return refusal

    def follow(request: str) -> str:
        if order := without_looking(ctx, request):
            return order
        return (is_guess and to_edit_line(ctx, path, request, ctx.tool)) or str(refusal)

    words = ask(ctx, follow)
    return ToolError(f"Nothing was changed. {words}") if words not in ("", str(refusal)) else refusal
