"""Tools that list, read and create the issues of one Gitea repository."""

from contextlib import aclosing

from handyman.errors import ToolError
from handyman.features.gitea.api import TITLE_CHARS, Gitea
from handyman.features.gitea.issue_text import describe_issue, issue_line
from handyman.services import Context
from handyman.text.partial import page
from handyman.text.wording import count

# This much is reserved for a list's heading and for the call that continues it.
_FRAME_CHARS = 220


async def gitea_list_issues(ctx: Context, state: str = "open", limit: int = 30, offset: int = 0) -> str:
    gitea = ctx.use(Gitea)
    total, issues = await gitea.issues(state, offset)
    lines: list[str] = []
    room = ctx.max_chars - _FRAME_CHARS - len(gitea.repository)
    async with aclosing(issues):
        async for issue in issues:
            line = issue_line(issue, with_state=state == "all")
            room -= len(line) + 1
            if room < 0 and lines:
                break
            lines.append(line)
            if len(lines) == limit:
                break
    heading = f"{count(total, 'issue' if state == 'all' else f'{state} issue')} in {gitea.repository}"
    if not lines:
        return heading + (f"; offset {offset} is past the last." if total else ".")
    end = offset + len(lines)
    if offset or end < total:
        heading += f", showing {offset + 1} to {end}"
    if end < total:
        lines.append(f'[For more, call again with state="{state}", offset={end}.]')
    return "\n".join([f"{heading}:", *lines])


async def gitea_read_issue(ctx: Context, number: int, offset: int = 0) -> str:
    gitea = ctx.use(Gitea)
    issue = await gitea.issue(number)
    text = describe_issue(issue, await gitea.comments(number) if issue.get("comments") else [])
    return page(text, offset, ctx.max_chars, "offset")


async def gitea_create_issue(ctx: Context, title: str, body: str = "") -> str:
    title = title.strip()
    if not title or len(title) > TITLE_CHARS:
        raise ToolError(
            f"No issue was created: the title must have 1 to {TITLE_CHARS} characters, not {len(title)}. "
            "Put the details in body."
        )
    issue = await ctx.use(Gitea).create_issue(title, body)
    return f"Created {issue_line(issue)}\n{issue.get('html_url', '')}".rstrip()
