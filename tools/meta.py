"""Tools that describe the other tools, and suggest which to call next."""

from handyman.content import Failure
from handyman.errors import HandymanError
from handyman.features.tool_search.descriptions import catalogue
from handyman.features.tool_search.finding import reach
from handyman.features.tool_search.suggestion import Adviser, Situation, suggest
from handyman.services import Context
from handyman.text.paging import page
from handyman.text.wording import shorten

_FRAME_CHARS = 100


async def describe_tools(ctx: Context, category: str = "all", start: int = 0) -> str:
    return page(catalogue(await reach(ctx), category), start, ctx.max_chars)


async def suggest_next_action(
    ctx: Context, goal: str, phase: str, context: str = "", model: str = "", provider: str = "auto"
) -> object:
    tools = [tool for tool in (await reach(ctx)).tools if tool.name != ctx.tool]
    try:
        adviser = Adviser.of(ctx.settings, provider, model.strip())
        return await suggest(adviser, tools, Situation(goal, phase, context))
    except HandymanError as error:
        # The result cap is off for this tool, since it would cut into suggested arguments.
        reason = shorten(str(error), ctx.max_chars - _FRAME_CHARS)
        return Failure({"tool_name": None, "arguments": {}, "reasoning": reason, "confidence": 0})
