"""Tools for files, commands and git on a Cloudflare Computer. Every answer is JSON with `ok`."""

import shlex
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import wraps
from typing import ParamSpec

from handyman.content import Failure
from handyman.errors import ToolError
from handyman.features.cloudflare import audit, inputs
from handyman.features.cloudflare.computer import Computer, Fields
from handyman.features.cloudflare.worker_http import WorkerError
from handyman.runtime.threads import in_thread
from handyman.services import Context
from handyman.settings.values import without_password

P = ParamSpec("P")


def _reporting(handler: Callable[P, Awaitable[Fields]]) -> Callable[P, Awaitable[Fields | Failure]]:
    """Make a handler answer with `ok`, and with a Failure when `ok` is false or it raises WorkerError."""

    @wraps(handler)
    async def report(*args: P.args, **kwargs: P.kwargs) -> Fields | Failure:
        fields = await _fields(handler(*args, **kwargs))
        return fields if fields["ok"] else Failure(fields)

    return report


@_reporting
async def cf_workspace_status(ctx: Context) -> Fields:
    computer, settings = Computer(ctx.services), ctx.settings
    fields: Fields = {"ok": True}
    try:
        await computer.probe()
    except WorkerError as error:
        fields = error.result
    return fields | {
        "base_url": without_password(settings.cf_computer_base_url),
        "workspace": settings.cf_computer_workspace,
        "reachable": fields["ok"],
        "circuit": computer.connection.breaker.state,
    }


@_reporting
async def cf_list_workspace(ctx: Context, path: str = "workspace") -> Fields:
    folder = inputs.remote_path(path)
    return {"path": folder, "entries": await Computer(ctx.services).entries(folder)}


@_reporting
async def cf_read_workspace_file(ctx: Context, path: str, binary: bool = False) -> Fields:
    return await Computer(ctx.services).read(inputs.remote_file(path), binary=binary)


@_reporting
async def cf_write_workspace_file(
    ctx: Context, path: str, content: str | None = None, content_b64: str | None = None
) -> Fields:
    file, data = inputs.remote_file(path), await in_thread(inputs.file_content, content, content_b64)
    write = Computer(ctx.services).write(file, data)
    return await _audited(ctx, {"path": file, "content": f"<{len(data)} bytes>"}, write)


@_reporting
async def cf_exec_workspace(
    ctx: Context,
    command: str = "",
    argv: Sequence[str] = (),
    cwd: str = "/workspace",
    timeout_ms: int = 30000,
) -> Fields:
    line, folder = inputs.command_line(command, argv), inputs.remote_path(cwd)
    run = Computer(ctx.services).run(line, folder, timeout_ms / 1000)
    return await _audited(ctx, {"command": line, "cwd": folder}, run)


@_reporting
async def cf_git_workspace(ctx: Context, args: str = "status", cwd: str = "/workspace") -> Fields:
    words, folder = inputs.git_words(args), inputs.remote_path(cwd)
    run = Computer(ctx.services).run(shlex.join(["git", *words]), folder, ctx.settings.cf_computer_timeout)
    if inputs.git_only_reads(words):
        return await run
    return await _audited(ctx, {"args": args, "cwd": folder}, run)


async def _fields(work: Awaitable[Fields]) -> Fields:
    try:
        return {"ok": True} | await work
    except WorkerError as error:
        return error.result


async def _audited(ctx: Context, arguments: Mapping[str, str], work: Awaitable[Fields]) -> Fields:
    """Await `work`, and record the call in the audit log however it ends."""
    # What a cancelled call has sent may take effect all the same, so it is recorded too.
    fields: Fields = {"cancelled": True}
    try:
        fields = await _fields(work)
    finally:
        try:
            await in_thread(audit.record, ctx.services, ctx.tool, arguments, fields)
        except ToolError as error:
            fields["note"] = f"This call is not in {audit.FILE}. {error}"
    return fields
