"""The tools that one client can call, by name or through use_tool."""

from dataclasses import dataclass, replace

from handyman.registry.catalogue import LEAN, USE_TOOL, View
from handyman.registry.manifest import Tool
from handyman.registry.registry import Registry
from handyman.services import Context


@dataclass(frozen=True)
class Reach:
    tools: tuple[Tool, ...]
    """The callable tools, except find_tools and use_tool."""
    indirect: bool
    """True if the client must call them through use_tool."""


async def reach(ctx: Context) -> Reach:
    registry = ctx.use(Registry)
    await registry.ready()
    view = registry.view(ctx.selection)
    indirect = USE_TOOL in view.callable
    if indirect:
        view = registry.view(behind_use_tool(ctx))
    finder = registry.catalogue.profiles[LEAN].members
    tools = tuple(tool for name, tool in view.callable.items() if name not in finder)
    # The listing leaves out parameters that these tools alone could not follow up.
    schemas = {entry["name"]: entry["inputSchema"] for entry in View(tools, {}, view.max_chars).listing}
    return Reach(tuple(replace(tool, schema=schemas[tool.name]) for tool in tools), indirect)


def behind_use_tool(ctx: Context) -> str:
    """Return a selection of every permitted tool. It keeps the client's profiles, for their result cap."""
    return ",".join([ctx.selection or ",".join(ctx.settings.tools), "all"])
