"""Tells a small model its next call, from what it has looked at and from the request that it has repeated."""

import re
from contextlib import suppress
from functools import partial
from pathlib import PurePath

from handyman.advice import advice, is_offered
from handyman.errors import HandymanError
from handyman.features.debugging.leads import to_run
from handyman.features.debugging.suspects import files_named, is_test, tests_meant
from handyman.features.undo_order import edit_to_undo, to_undo
from handyman.sandbox.current_call import current_call
from handyman.services import Context
from handyman.text import intents
from handyman.workspace.hearing import ask, may_ask, part_about
from handyman.workspace.missed_script import command_to_start
from handyman.workspace.paths import Workspace
from handyman.workspace.search.keywords import Keywords
from handyman.workspace.shown import Shown

_SCRIPT_BYTES = 20_000
# A model that ignores the asking searches for a name or two, such as "delete user".
_FEWEST_WORDS = 4
_PRINTS = re.compile(r"(?m)^(?:print\(|echo |console\.log\()")
_HIT = re.compile(r"(?m)^([^:\n]+):\d+:")
_CHANGE = "Now call the tool that makes this change, with the path and the text from these lines."


def lead_on(ctx: Context, words: str) -> None:
    """End the answer with these words, in place of the profile's."""
    if words:
        current_call().remarks.append(" ".join([words, *ctx.retry_after(words)]))


def after_read(ctx: Context, path: str) -> str:
    if not may_ask(ctx):
        return ""
    if is_test(path):
        return to_run(ctx, path)
    return ask(ctx, partial(_for_script, ctx, path)) if _prints(ctx, path) else ""


def after_search(ctx: Context, query: str) -> str:
    """Lead on from a search that names a file, since the user seldom wants just the lines that it finds."""
    if not may_ask(ctx):
        return ""
    named = files_named(ctx.services, query) if "." in query else []
    if tests := list(filter(is_test, named)):
        return to_run(ctx, tests[0])
    return ask(ctx) if named else ""


def without_looking(ctx: Context, request: str) -> str:
    """Return the call that the request needs, if no search is needed for it."""
    # A bare "undo that" may be an earlier request of the chat.
    if (edit := edit_to_undo(ctx.services, request)) and Keywords(request).within(edit.summary):
        return to_undo(ctx)
    if intents.asks_to_pass_test(request) and (tests := tests_meant(ctx.services, request)):
        return to_run(ctx, tests[0])
    named = files_named(ctx.services, request) if intents.asks_for_run(request) else []
    return _to_start(named[0]) if len(named) == 1 else ""


def with_the_lines(ctx: Context, request: str, answer: str) -> str:
    """Return the order to make the change that the request asks for, in the best line of its search."""
    best = _HIT.search(answer)
    if not best or len(request.split()) < _FEWEST_WORDS or intents.speaks_of_files(request):
        return ""
    ctx.use(Shown).of(best[1]).is_proposed = True
    if intents.asks_to_take_off(request) and is_offered("delete_line"):
        return f'Call delete_line with path="{best[1]}" and the text of that line.'
    return _CHANGE if intents.asks_for_change(request) else ""


def to_replace_in_all(ctx: Context, old: str) -> str:
    """Lead on from a replacement of every match in one file, when other files have the text too."""

    def follow(request: str) -> str:
        if intents.means_everywhere(part_about(request, old)):
            return 'Other files still have it. Call replace_in_file again with path=".".'
        return "Tell the user what you did, and which other files have that text."

    return ask(ctx, follow)


def _for_script(ctx: Context, path: str, request: str) -> str:
    request = part_about(request, PurePath(path).stem)
    order = _to_start(path) if intents.asks_for_run(request) else ""
    return order or (_CHANGE if intents.asks_for_change(request) else "Now do what the user asked.")


def _to_start(path: str) -> str:
    command = command_to_start(path)
    return advice(f'Call run_command with command="{command}".').strip() if command else ""


def _prints(ctx: Context, path: str) -> bool:
    with suppress(HandymanError):
        return bool(
            command_to_start(path) and _PRINTS.search(ctx.use(Workspace).read_text(path, _SCRIPT_BYTES))
        )
    return False
