"""The `lean` profile: two tools that stand for all the others."""

from collections.abc import Mapping
from typing import Any

from handyman.content import Block, Failure
from handyman.errors import ToolError
from handyman.features.tool_search.finding import behind_use_tool, find, reach
from handyman.registry.catalogue import UnknownNameError
from handyman.registry.registry import Registry
from handyman.runtime.threads import in_thread
from handyman.services import Context


async def find_tools(ctx: Context, query: str) -> str:
    return await in_thread(find, await reach(ctx), query, ctx.max_chars)


async def use_tool(ctx: Context, name: str, arguments: Mapping[str, Any] | None = None) -> object:
    if name == ctx.tool:
        raise ToolError("use_tool cannot call itself. Give it the name of a tool from find_tools.")
    try:
        result = await ctx.use(Registry).call(name, arguments or {}, behind_use_tool(ctx), ctx.progress)
    except UnknownNameError as error:
        raise ToolError(f"{error} find_tools names the tools that there are.") from None
    blocks = [Block(block) for block in result["content"]]
    return Failure(blocks) if result.get("isError") else blocks
