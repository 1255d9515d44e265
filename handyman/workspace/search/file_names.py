"""Finds files by their names."""

from collections.abc import Sequence
from contextlib import suppress

from handyman.errors import ToolError
from handyman.workspace.search.globs import file_matcher
from handyman.workspace.search.keywords import Keywords


def named_like(paths: Sequence[str], query: str, share: float = 0.5) -> list[str]:
    """Return the paths that fit `query` as a glob, or else those with most of its words, at least `share`."""
    # Text that was never meant as a glob may be unusable as one.
    with suppress(ToolError):
        if "*" in query or "?" in query:
            fits = file_matcher(query.lower())
            if globbed := [path for path in paths if fits(path.lower())]:
                return globbed
    words = Keywords(query)
    counts = {path: len(words.within(path)) for path in paths}
    needed = max(1, share * len(words.stems), *counts.values())
    return [path for path, count in counts.items() if count >= needed]
