"""Tools that list, read and create the issues of one Gitea repository."""

from contextlib import aclosing

from handyman.errors import ToolError
from handyman.features.gitea.api import TITLE_CHARS, Gitea
from handyman.features.gitea.issue_text import describe_issue, issue_line
from handyman.services import Context
from handyman.text.paging import FOOTER_CHARS, footer, page
from handyman.text.wording import count


async def gitea_list_issues(ctx: Context, state: str = "open", limit: int = 30, offset: int = 0) -> str:
    gitea = ctx.use(Gitea)
    total, issues = await gitea.issues(state, offset)
    heading = f"{count(total, 'issue' if state == 'all' else f'{state} issue')} in {gitea.repository}"
    lines: list[str] = []
    room = ctx.max_chars - FOOTER_CHARS - len(heading)
    async with aclosing(issues):
        async for issue in issues:
            line = issue_line(issue, with_state=state == "all")
            room -= len(line) + 1
            if room < 0 and lines:
                break
            lines.append(line)
            if len(lines) == limit:
                break
    if not lines:
        return heading + (f"; offset {offset} is past the last." if total else ".")
    end = offset + len(lines)
    if offset or end < total:
        resume = f'state="{state}", offset={end}' if end < total else ""
        lines.append(footer("Issues", offset + 1, end, total, resume))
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
