"""Runs the Kotlin linters ktlint and detekt."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile

from handyman.errors import ToolError
from handyman.features.test_reports.sandbox_programs import installed, missing
from handyman.features.test_reports.verdict import LOG_BYTES, Reading, examine, judge, room
from handyman.runtime.threads import in_thread
from handyman.sandbox.jobs import Jobs, Work, time_limit
from handyman.sandbox.process import Outcome
from handyman.sandbox.runner import Command
from handyman.services import Context
from handyman.workspace.paths import Workspace

PROGRAMS = {"ktlint": ("ktlint",), "detekt": ("detekt-cli", "detekt")}

_SECONDS = 300
_USUAL_SOURCES = "app/src/main/java"
# ktlint exits with 0 when it had nothing to check.
_SPOILERS = {"No files matched": "No Kotlin file matched, so nothing was checked. Give the folder in args."}


async def run(
    ctx: Context, linter: str, args: Sequence[str], timeout: float | None, background: bool
) -> object:
    argv = await in_thread(_argv, ctx, linter, _words(args))
    reading = Reading(linter, linter=True, spoilers=_SPOILERS)

    async def conclusion(outcome: Outcome) -> object:
        evidence = await examine(ctx, outcome, reading, {})
        return (await in_thread(judge, outcome, evidence, reading, room(ctx))).as_text()

    command = Command(argv, timeout=time_limit(timeout, _SECONDS, background), keep=LOG_BYTES)
    work = Work(" ".join(argv), command, conclusion, quiet=True)
    return await ctx.use(Jobs).perform(work, background, ctx.progress)


def _argv(ctx: Context, linter: str, args: list[str]) -> list[str]:
    program = installed(ctx.settings, *PROGRAMS[linter])
    if program is None:
        raise missing(
            linter, f"Ask the user to install {PROGRAMS[linter][0]} and put it on the server's PATH."
        )
    sources = _sources(ctx.use(Workspace))
    if linter == "ktlint":
        return [program, *args, *([sources] if all(arg.startswith("-") for arg in args) else [])]
    if any(arg.partition("=")[0] in ("--input", "-i") for arg in args):
        return [program, *args]
    paths = list(takewhile(lambda arg: not arg.startswith("-"), args))
    return [program, "--input", ",".join(paths) or sources, *args[len(paths) :]]


def _words(args: Sequence[str]) -> list[str]:
    if any("\0" in arg for arg in args):
        raise ToolError("args cannot contain a NUL character.")
    # A small model sends a whole command line as one item.
    with suppress(ValueError):
        if len(args) == 1 and args[0].startswith("-") and len(args[0]) < 4096:
            return shlex.split(args[0])
    return [arg for arg in args if arg]


def _sources(workspace: Workspace) -> str:
    for main in ("app/src/main", "src/main"):
        with suppress(OSError):
            found = [name for name, _ in workspace.entries(main) if name in ("java", "kotlin")]
            if found:
                return f"{main}/{found[0]}" if len(found) == 1 else main
    return _USUAL_SOURCES
