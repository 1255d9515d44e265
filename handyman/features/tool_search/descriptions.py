"""The Markdown catalogue. All of it comes from the manifests, so it cannot drift from them."""

from collections.abc import Sequence
from typing import Any

from handyman.errors import ToolError
from handyman.features.sprint.sprint_files import PHASES
from handyman.features.tool_search.finding import Reach
from handyman.registry.arguments import signature
from handyman.registry.catalogue import USE_TOOL
from handyman.registry.manifest import Tool
from handyman.text.clip import compact_json
from handyman.text.wording import did_you_mean, shorten

_BLANKS: dict[str, Any] = {"integer": 1, "number": 1, "boolean": False, "array": [], "object": {}}


def catalogue(within: Reach, category: str) -> str:
    toolsets: dict[str, list[str]] = {}
    for tool in _chosen(within.tools, category):
        toolsets.setdefault(tool.toolset, []).append(_entry(tool, within.indirect))
    sections = [f"## {name}\n\n" + "\n\n".join(entries) for name, entries in toolsets.items()]
    return "\n\n".join(sections) or "No tool here is meant for that phase. The category all gives every tool."


def _chosen(tools: Sequence[Tool], category: str) -> Sequence[Tool]:
    wanted = category.strip().lower() or "all"
    if wanted == "all":
        return tools
    found = [
        tool for tool in tools if wanted == tool.toolset.lower() or wanted in tool.entry.get("phases", ())
    ]
    found = found or [tool for tool in tools if wanted == tool.name.lower()]
    if found or wanted in PHASES:
        return found
    known = ["all", *PHASES, *dict.fromkeys(tool.toolset for tool in tools)]
    guess = did_you_mean(category, [*known, *(tool.name for tool in tools)])
    raise ToolError(
        f"There is no category '{shorten(category)}'.{guess} Name a tool, or one of {', '.join(known)}."
    )


def _entry(tool: Tool, indirect: bool) -> str:
    name, arguments = tool.name, _example(tool)
    if indirect:
        name, arguments = USE_TOOL, {"name": name, "arguments": arguments}
    description = " ".join(tool.description.split())
    return f"`{signature(tool)}`: {description}\nMCP_CALL: {name} | {compact_json(arguments)}"


def _example(tool: Tool) -> dict[str, Any]:
    """Return the manifest's example arguments, or placeholders for a user's tool that has none."""
    written: dict[str, Any] | None = tool.entry.get("example")
    if written is not None:
        return written
    return {name: _placeholder(tool, name) for name in tool.schema.get("required", ())}


def _placeholder(tool: Tool, name: str) -> Any:
    rule = tool.properties[name]
    if rule.get("enum"):
        return rule["enum"][0]
    low, high = tool.bounds(name)
    blank = _BLANKS.get(str(rule.get("type")), f"<{name}>")
    return next(value for value in (low, high, blank) if value is not None)
