"""A user's toolbox that uses what the first release's docs/toolboxes.md offers. Only add to it."""

import json
import os

from handyman.content import Failure, audio, image, resource, resource_link
from handyman.errors import ToolError
from handyman.sandbox.runner import Command, Sandbox, shell
from handyman.workspace.paths import Workspace


def show_settings(ctx):
    values = {name: getattr(ctx.settings, name) for name in vars(ctx.settings)}
    return json.dumps(values, default=lambda value: str(value) if isinstance(value, os.PathLike) else None)


def count_words(ctx, path):
    workspace = ctx.use(Workspace)
    with workspace.open(workspace.resolve(path)) as file:
        return f"{path} has {len(file.read().split())} words."


def every_block(ctx):
    ctx.progress(1, 2, "half")
    blocks = [image(b"i"), audio(b"a"), resource("x://r", "body"), resource_link("x://l", "link")]
    return [f"The cap is {ctx.max_chars}.", *blocks]


def refuse(how):
    if how == "raise":
        raise ToolError("Raised.")
    return Failure({"returned": True})


async def run_program(ctx, command):
    outcome = await ctx.use(Sandbox).run(Command(shell(command)))
    return [{"ok": outcome.ok, "code": outcome.exit_code, "out": outcome.stdout.text()}]
