"""What every recipe is made of."""

from dataclasses import dataclass
from urllib.parse import quote

from handyman.registry.catalogue import Catalogue
from handyman.registry.manifest import CHILDREN
from handyman.registry.registry import builtin_folder
from handyman.settings.schema import Settings


@dataclass(frozen=True)
class Step:
    text: str
    paste: str = ""
    """The text to paste, if any. It works as it stands, and never holds a placeholder."""


@dataclass(frozen=True)
class Recipe:
    client: str
    title: str
    steps: list[Step]


def added_toolsets(settings: Settings, catalogue: Catalogue) -> list[str]:
    """Return the toolsets of toolboxes, Gitea and child servers, which no client's profile holds."""
    builtin = str(builtin_folder())
    toolsets = [
        tool.toolset
        for name, tool in catalogue.permitted.items()
        if catalogue.source_of[name].name != builtin or "requires" in tool.entry
    ]
    # A child server may not have listed its tools yet.
    return [*dict.fromkeys([*toolsets, CHILDREN] if settings.mcp_config else toolsets)]


def tools_query(settings: Settings, catalogue: Catalogue, profile: str) -> str:
    """Return the `?tools=` for a client's profile. If the operator has chosen tools, those come instead."""
    unlimited = not settings.tools or "all" in settings.tools
    chosen = (profile, *added_toolsets(settings, catalogue)) if unlimited else settings.tools
    return f"?tools={quote(','.join(chosen), safe=',')}"
