"""Commands in the sandbox, in the foreground or as jobs."""

import re

from handyman.advice import advice
from handyman.content import Failure
from handyman.features.debugging.leads import after_command
from handyman.features.orders import after_failed_command, after_server_start, lead_on
from handyman.runtime.threads import in_thread
from handyman.sandbox import hints
from handyman.sandbox.command import Streams
from handyman.sandbox.current_call import current_call
from handyman.sandbox.jobs import Jobs, Work, may_be_job, time_limit
from handyman.sandbox.runner import Command, shell
from handyman.services import Context
from handyman.text.wording import shorten
from handyman.workspace.missed_script import meant_command
from handyman.workspace.paths import ROOT, Workspace

_WAIT_FOR_SECONDS = 30
_NO_SERVER = re.compile(r"connect to (?:localhost|127\.0\.0\.1) port (\d+)")


async def run_command(
    ctx: Context,
    command: str,
    cwd: str = ".",
    timeout: float | None = None,
    max_output: int = 5000,
    background: bool = False,
    interactive: bool = False,
) -> object:
    background = background or interactive
    seconds, keep = time_limit(timeout, 60, background), max(4 * max_output, 64 * 1024)
    streams: Streams = "terminal" if interactive else "merged" if may_be_job(background) else "apart"
    wanted = Command(shell(command), ctx.use(Workspace).resolve(cwd), seconds, keep, streams=streams)
    work = Work(command, wanted, max_output=max_output)
    answer = await ctx.use(Jobs).perform(work, background, ctx.progress)
    output = str(answer.value) if isinstance(answer, Failure) else ""
    shown, way_on = await after_command(ctx, output, wanted.cwd)
    if output:
        answer, way_on = Failure(shown), way_on or await _way_on(ctx, work, output)
    elif new := [job for job in ctx.use(Jobs).servers() if str(answer).startswith(f"Job: {job.id}")]:
        way_on = after_server_start(ctx, new[0])
    elif not background and current_call().hand_off and (meant := hints.without_ampersand(command)):
        way_on = f'So call {ctx.tool} again with command="{meant}".'
    lead_on(ctx, way_on)
    return answer


async def _way_on(ctx: Context, work: Work, output: str) -> str:
    """Return the call to make after a command that guessed a port, or how to start a script."""
    if guessed := _NO_SERVER.search(output):
        servers = ctx.use(Jobs).servers()
        is_other = len(servers) == 1 and servers[0].port != guessed[1]
        return f"Your server has another port.{servers[0].how_to_request()}" if is_other else ""
    meant = (
        await in_thread(meant_command, ctx.services, work.title, output) if work.command.cwd == ROOT else ""
    )
    if meant:
        return f'Call {ctx.tool} again with command="{meant}".'
    return await in_thread(after_failed_command, ctx, work.title, output)


async def get_job(
    ctx: Context, job_id: str = "", wait_seconds: float | None = None, wait_for: str = ""
) -> object:
    if not job_id:
        return "\n".join(f"{job.id}: {job.title} | {job.state}" for job in ctx.use(Jobs).all()) or "No jobs."
    job, call = ctx.use(Jobs).get(job_id), current_call()
    usual = _WAIT_FOR_SECONDS if wait_for else call.hand_off if job.handed_off else 0
    seconds = call.within(usual if wait_seconds is None else wait_seconds)
    if not wait_for:
        await job.wait(seconds)
        call.remarks += job.how_to_wait()
        call.remarks += [job.how_to_request().strip()] if job in ctx.use(Jobs).servers() else []
    elif not await job.wait_for(wait_for, seconds):
        call.remarks.append(f"'{shorten(wait_for)}' is not in the new output.")
    return await job.news()


async def send_to_job(ctx: Context, job_id: str, input: str) -> object:
    job = ctx.use(Jobs).get(job_id)
    job.type(input)
    await job.wait_for_reply()
    return await job.news()


async def stop_job(ctx: Context, job_id: str) -> str:
    job = ctx.use(Jobs).get(job_id)
    if not job.running:
        return f"Job {job.id} had ended already." + advice("get_job gives its output.")
    job.run.stop()
    await job.wait(None)
    job.report()
    return f"Stopped job {job.id} and all its processes."
