"""The outcomes of a search, whichever engine ran it: hits, or an error that says why there are none."""

from dataclasses import dataclass

from handyman.errors import ToolError


@dataclass(frozen=True)
class Hit:
    title: str
    url: str
    snippet: str


def unanswered(reason: str) -> ToolError:
    """Return the error for a failed search, worded so that a model does not take it for "no results"."""
    return ToolError(
        f"The search did not go through: {reason.rstrip('.')}. This says nothing about whether results "
        "exist. Try again later, or use fetch_content on a URL that you know."
    )
