"""Leads a small model from a test file to its run, on to the code to correct, and to the check of its fix.

By itself it judges a test by reading it, guesses at code that it has not seen, and bends the test.
"""

import os
import re
import textwrap
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath

from handyman.advice import advice, is_offered
from handyman.errors import ToolError
from handyman.features.debugging.suspects import is_test, quoted
from handyman.features.debugging.trace import Trace, command_for, parsed
from handyman.features.undo_order import newest_edit, to_undo
from handyman.runtime.threads import in_thread
from handyman.services import Context, Services
from handyman.text import intents
from handyman.workspace.hearing import ASK, ask, may_ask, part_about
from handyman.workspace.journal.records import Edit
from handyman.workspace.paths import Workspace
from handyman.workspace.window import may_read

_TEST_BYTES = 200_000
_HELD_BACK = "The test failed. You get the details next."
_PLACE = re.compile(r'([^\s"(]+)(?:", line |:)\d')


@dataclass
class _Trial:
    """A fix that was ordered for a failure, in one of these files."""

    failure: Trace
    paths: list[str]
    edit: Edit | None = None


class Fixing:
    """Holds the fix that is under way. The next command ends it."""

    def __init__(self, services: Services) -> None:
        self.trial: _Trial | None = None


def to_run(ctx: Context, path: str) -> str:
    with suppress(ToolError):
        if command := command_for(path, ctx.use(Workspace).read_text(path, _TEST_BYTES)):
            return advice(f'To see whether it passes, call run_command with command="{command}".').strip()
    return ""


def to_check(ctx: Context, path: str) -> str:
    """Return the order to run the test, if the edit just made to this file is a fix for it."""
    trial = ctx.use(Fixing).trial
    if not (may_ask(ctx) and trial and not trial.edit and path in trial.paths):
        return ""
    trial.edit = newest_edit(ctx.services)
    return to_run(ctx, trial.failure.test.path)


async def after_command(ctx: Context, failure: str, cwd: str) -> tuple[str, str]:
    """Return what to show of a command's failure, if it had one, and the words that lead on."""
    fixing = ctx.use(Fixing)
    trial, fixing.trial = fixing.trial, None
    is_able = failure and may_ask(ctx) and may_read() and is_offered("replace_in_file")
    path = await in_thread(_failed_test, ctx.use(Workspace), failure, cwd) if is_able else ""
    if not (test := path and await parsed(ctx.services, path)):
        return failure, ""
    trace = Trace(test, failure)
    if trial and trial.edit and trial.failure.test == test and not trace.is_better_than(trial.failure):
        is_newest = trial.edit == await in_thread(newest_edit, ctx.services)
        return failure, f"Your edit did not help. {to_undo(ctx) if is_newest else ''}".strip()
    codes = defaultdict(list)
    for source, symbol in await trace.blamed(ctx.services):
        codes[source.path].append(textwrap.dedent(source.of(symbol)))
    quotes = "".join(quoted(name, "\n\n".join(parts)) for name, parts in codes.items())

    def follow(request: str) -> str:
        if not _is_to_fix(request, path):
            return f"{failure}\n{quotes}Tell the user that the test did not pass, and why."
        fixing.trial = _Trial(trace, list(codes))
        return (
            f"{trace.summary}\nThe bug is here. {quotes}"
            f'Call replace_in_file with path="{next(iter(codes))}", '
            "the wrong line as old_text and the corrected line as new_text."
        )

    words = ask(ctx, follow) if codes else ""
    # A model that has a traceback before it repeats that, and not the request.
    verdict = failure.partition("\n")[0] + ("\n" + _HELD_BACK if words == ASK else "")
    return (verdict if words else failure), words


def _is_to_fix(request: str, test: str) -> bool:
    names_a_test = any(map(is_test, re.findall(r"[\w./-]*\w", request)))
    return intents.asks_to_pass_test(part_about(request, PurePath(test).stem) if names_a_test else request)


def _failed_test(workspace: Workspace, output: str, cwd: str) -> str:
    for given in filter(is_test, _PLACE.findall(output)):
        with suppress(ToolError):
            return workspace.resolve(os.path.join(cwd, given.removeprefix("file://")))
    return ""
