"""The Tools and Connect pages."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from handyman.features.llm.budget import tool_tokens
from handyman.features.llm.messages import ToolSpec
from handyman.registry.registry import Registry
from handyman.server.connect.recipes import recipes
from handyman.server.dashboard.query import Query


async def tools(query: Query) -> object:
    registry = query.services.use(Registry)
    await registry.ready()
    catalogue = registry.catalogue
    listings = {name: catalogue.view(name).listing for name in (*catalogue.profiles, "all")}
    return {
        "profiles": [
            {"name": name, "tokens": _tokens(listing), "tools": [entry["name"] for entry in listing]}
            for name, listing in listings.items()
            if listing
        ],
        "tools": [
            {
                "name": tool.name,
                "description": tool.description,
                "schema": tool.schema,
                "toolset": tool.toolset,
                "read_only": tool.read_only,
                "destructive": tool.destructive,
                "example": tool.entry.get("example", {}),
                "tokens": tool_tokens([ToolSpec(tool.name, tool.description, tool.schema)]),
            }
            for tool in catalogue.permitted.values()
        ],
    }


def connect(query: Query) -> object:
    return list(map(asdict, recipes(query.services.settings, query.catalogue, query.origin, query.token)))


def _tokens(listing: Iterable[dict[str, Any]]) -> int:
    return tool_tokens(ToolSpec(e["name"], e["description"], e["inputSchema"]) for e in listing)
