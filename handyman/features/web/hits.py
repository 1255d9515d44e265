"""What every search engine's answer is turned into."""

from dataclasses import dataclass

from handyman.errors import ToolError


@dataclass(frozen=True)
class Hit:
    title: str
    url: str
    snippet: str


def unanswered(reason: str) -> ToolError:
    """A model that reads "no results" concludes that the thing does not exist."""
    return ToolError(
        f"The search did not go through: {reason.rstrip('.')}. This says nothing about whether results "
        "exist. Try again later, or use fetch_content on a URL that you know."
    )
