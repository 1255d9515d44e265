"""What every recipe is made of."""

from dataclasses import dataclass
from urllib.parse import quote

from handyman.settings.schema import Settings


@dataclass(frozen=True)
class Step:
    text: str
    paste: str = ""
    """Works as it stands: it never holds a placeholder. Empty when there is nothing to paste."""


@dataclass(frozen=True)
class Recipe:
    client: str
    title: str
    steps: list[Step]


def mcp_url(settings: Settings, base_url: str, profile: str) -> str:
    """The client's own profile gives way to the operator's choice of tools, which may not overlap it."""
    chosen = profile if not settings.tools or "all" in settings.tools else ",".join(settings.tools)
    return f"{base_url}/mcp?tools={quote(chosen, safe=',')}"
