"""The few tools that fit a need, worded for a model that is about to call one."""

from handyman.advice.reach import Reach
from handyman.registry.arguments import signature
from handyman.registry.manifest import Tool
from handyman.registry.ranking import rank_tools
from handyman.text.clip import compact_json, fitting
from handyman.text.wording import shorten

_SHOWN = 5
# Words are matched, not meanings, so a request that names only its subject misses.
_AGAIN = "ask again with an action in English, such as 'edit file' or 'search web'"


def find(within: Reach, query: str, max_chars: int) -> str:
    found = rank_tools(within.tools, query)[:_SHOWN]
    if not found:
        names = ", ".join(tool.name for tool in within.tools) or "none"
        return f"No tool matches. Name one of these, or {_AGAIN}.\n{names}"
    head = "Call one through use_tool. " * within.indirect + f"If none fits, {_AGAIN}."
    room = max_chars - len(head) - 2
    return "\n".join([head, *fitting((_entry(tool, room) for tool in found), room + 1)])


def _entry(tool: Tool, room: int) -> str:
    schema = compact_json(tool.schema)
    # Half a schema is of no use. Other servers' tools can have pages of description, and of schema.
    parameters = schema if len(schema) <= room * 3 // 4 else shorten(signature(tool), room // 2)
    about = shorten(f"{tool.name}: {' '.join(tool.description.split())}", room // 4 - 1)
    return f"{about}\n{parameters}"
