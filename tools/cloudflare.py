"""Files, commands and git on a Cloudflare Computer. Every answer is JSON with `ok`."""

import shlex
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from handyman.content import Failure
from handyman.errors import ToolError
from handyman.features.cloudflare import inputs
from handyman.features.cloudflare.audit import FILE, Audit
from handyman.features.cloudflare.computer import Computer
from handyman.features.cloudflare.failures import WorkerError
from handyman.features.cloudflare.result_fields import command_fields, file_fields
from handyman.runtime.threads import in_thread
from handyman.services import Context
from handyman.settings.values import without_password

Fields = dict[str, Any]
Answer = Fields | Failure


async def cf_workspace_status(ctx: Context) -> Answer:
    computer, settings = Computer(ctx.services), ctx.settings
    fields: Fields = {"ok": True}
    try:
        await computer.probe()
    except WorkerError as error:
        fields = error.result
    fields |= {
        "base_url": without_password(settings.cf_computer_base_url),
        "workspace": settings.cf_computer_workspace,
        "reachable": fields["ok"],
        "circuit": computer.circuit,
    }
    return fields if fields["ok"] else Failure(fields)


async def cf_list_workspace(ctx: Context, path: str = "workspace") -> Answer:
    async def work() -> Fields:
        folder = inputs.remote_path(path)
        return {"path": folder, "entries": await Computer(ctx.services).entries(folder)}

    return await _answer(work)


async def cf_read_workspace_file(ctx: Context, path: str, binary: bool = False) -> Answer:
    async def work() -> Fields:
        reply = await Computer(ctx.services).read(inputs.remote_file(path))
        return file_fields(reply.body, cut=reply.cut, binary=binary)

    return await _answer(work)


async def cf_write_workspace_file(
    ctx: Context, path: str, content: str | None = None, content_b64: str | None = None
) -> Answer:
    async def work() -> Fields:
        file, data = inputs.remote_file(path), await in_thread(inputs.file_content, content, content_b64)

        async def write() -> Fields:
            await Computer(ctx.services).write(file, data)
            return {"path": file, "bytes": len(data)}

        return await _audited(ctx, {"path": file, "content": f"<{len(data)} bytes>"}, write())

    return await _answer(work)


async def cf_exec_workspace(
    ctx: Context,
    command: str = "",
    argv: Sequence[str] = (),
    cwd: str = "/workspace",
    timeout_ms: int = 30000,
) -> Answer:
    async def work() -> Fields:
        line, folder = inputs.command_line(command, argv), inputs.remote_path(cwd)
        return await _audited(
            ctx, {"command": line, "cwd": folder}, _run(ctx, line, folder, timeout_ms / 1000)
        )

    return await _answer(work)


async def cf_git_workspace(ctx: Context, args: str = "status", cwd: str = "/workspace") -> Answer:
    async def work() -> Fields:
        words, folder = inputs.git_words(args), inputs.remote_path(cwd)
        run = _run(ctx, shlex.join(["git", *words]), folder, ctx.settings.cf_computer_timeout)
        return await (
            run if inputs.git_only_reads(words) else _audited(ctx, {"args": args, "cwd": folder}, run)
        )

    return await _answer(work)


async def _run(ctx: Context, line: str, cwd: str, seconds: float) -> Fields:
    return command_fields(await Computer(ctx.services).run(line, cwd, seconds))


async def _fields(work: Awaitable[Fields]) -> Fields:
    try:
        return {"ok": True} | await work
    except WorkerError as error:
        return error.result


async def _answer(work: Callable[[], Awaitable[Fields]]) -> Answer:
    fields = await _fields(work())
    return fields if fields["ok"] else Failure(fields)


async def _audited(ctx: Context, arguments: Mapping[str, str], work: Awaitable[Fields]) -> Fields:
    # What a cancelled call has sent may take effect all the same, so it is recorded too.
    fields: Fields = {"cancelled": True}
    try:
        fields = await _fields(work)
    finally:
        try:
            await in_thread(ctx.use(Audit).record, ctx.tool, arguments, fields)
        except ToolError as error:
            fields["note"] = f"This call is not in {FILE}. {error}"
    return fields
