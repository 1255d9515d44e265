"""Glob patterns over canonical paths."""

from collections.abc import Callable, Iterable
from functools import lru_cache

import regex
from wcmatch import glob

from handyman.errors import ToolError
from handyman.text.wording import shorten

Matcher = Callable[[str], bool]

_FLAGS = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX
_MATCH_SECONDS = 1.0


@lru_cache(maxsize=4096)
def glob_regex(pattern: str, *, braces: bool = False) -> str:
    try:
        return "|".join(glob.translate(pattern, flags=_FLAGS | (glob.BRACE if braces else 0))[0]) or "(?!)"
    # wcmatch raises classes of its own that it does not export.
    except Exception as error:
        raise _unusable(pattern, error) from None


def any_of(expressions: Iterable[str], source: str) -> Matcher:
    """The model can write patterns that backtrack for ever, so matching has a deadline."""
    try:
        compiled = regex.compile("|".join(expressions))
    except (regex.error, RecursionError) as error:
        raise _unusable(source, error) from None

    def matches(path: str) -> bool:
        try:
            return compiled.match(path, timeout=_MATCH_SECONDS) is not None
        except TimeoutError:
            raise _unusable(source, "it has so many wildcards that matching takes too long") from None

    return matches


def split_globs(file_glob: str) -> list[str]:
    """Models list several with commas, as in `*.kt,*.java`."""
    parts = regex.split(r",(?![^{]*\})", file_glob[:2000])
    return [part.strip().removeprefix("./") for part in parts if part.strip()]


@lru_cache(maxsize=64)
def file_matcher(file_glob: str) -> Matcher:
    """A glob matches at any depth, so `*.kt` and `**/*.kt` are the same; a leading `/` anchors it."""
    globs = [g[1:] if g.startswith("/") else f"**/{g}" for g in split_globs(file_glob)]
    globs = [g + "**" if g.endswith("/") else g for g in globs]
    return any_of((glob_regex(g, braces=True) for g in globs), file_glob)


def _unusable(pattern: str, cause: object) -> ToolError:
    return ToolError(f"The glob {shorten(pattern)} cannot be used: {shorten(str(cause))}.")
