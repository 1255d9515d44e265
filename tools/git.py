"""Reviewing and committing the workspace's changes."""

from handyman.features.git import review
from handyman.features.git.checkpoint import Checkpoints
from handyman.features.git.invocation import Git
from handyman.runtime.threads import in_thread
from handyman.services import Context
from handyman.text.clip import clip_text
from handyman.workspace.paths import Workspace


async def git_status_diff(ctx: Context, path: str = "", staged: bool = False, line_start: int = 1) -> str:
    workspace = ctx.use(Workspace)
    # Git tracks a link itself, and not what it leads to.
    wanted = workspace.resolve(path, follow=False)
    async with ctx.use(Git).session(ctx.progress) as session:
        status, lines = await review.changes(session, wanted, staged=staged)
    if path and not status.entries and workspace.status(wanted) is None:
        raise workspace.not_found(wanted)
    return await in_thread(review.page, lines, line_start, ctx.max_chars)


async def git_commit_checkpoint(
    ctx: Context, message: str, author_name: str = "", author_email: str = ""
) -> str:
    return await ctx.use(Checkpoints).commit(message, (author_name, author_email), ctx.progress)


async def git_log(ctx: Context, limit: int = 10) -> str:
    async with ctx.use(Git).session(ctx.progress) as session:
        lines = await review.history(session, limit)
    return clip_text("\n".join(lines), ctx.max_chars, "Those are older commits.") or "No commits yet."
