"""Glob patterns over canonical paths."""

import unicodedata
from collections.abc import Callable, Iterable

import regex
from wcmatch import glob

from handyman.errors import ToolError
from handyman.text.wording import shorten

Matcher = Callable[[str], bool]

_FLAGS = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX
_MATCH_SECONDS = 1.0
# Translating and compiling have no deadline, so their input is bounded.
LONGEST_GLOB = 500
_MOST_ALTERNATIVES = 64
_LONGEST_REGEX = 20_000


def composed(text: str) -> str:
    """Return the text in the one Unicode form in which texts and names are compared."""
    return unicodedata.normalize("NFC", text)


def glob_regex(pattern: str, *, braces: bool = False) -> str:
    try:
        flags = _FLAGS | (glob.BRACE if braces else 0)
        return "|".join(glob.translate(pattern, flags=flags, limit=_MOST_ALTERNATIVES)[0]) or "(?!)"
    # wcmatch raises classes of its own that it does not export.
    except Exception as error:
        raise _unusable(pattern, error) from None


def any_of(expressions: Iterable[str], source: str) -> Matcher:
    """Join regexes into one matcher. It has a timeout, because a model's pattern can backtrack for ever."""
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
    """Split a list such as `*.kt,*.java` or `*.kt *.java`, and read `.kt` as `*.kt`, as models mean it."""
    if len(file_glob) > LONGEST_GLOB:
        raise _unusable(file_glob, f"it is longer than {LONGEST_GLOB} characters")
    parts = regex.split(r",(?![^{]*\})|(?<=\.\w+|[*}/])[ ;|]+(?=[*!.])", file_glob)
    globs = (part.strip().removeprefix("./") for part in parts if part.strip())
    return [regex.sub(r"^(!?)(\.\w+)$", r"\1*\2", pattern) for pattern in globs]


def file_matcher(file_glob: str) -> Matcher:
    """Match the globs at any depth. A leading `/` anchors a glob, and a leading `!` makes it exclude."""
    globs = split_globs(composed(file_glob))
    wanted = _any_glob([g for g in globs if not g.startswith("!")] or ["*"], file_glob)
    # What is left out may be a folder.
    left_out = [g[1:].rstrip("/") + inside for g in globs if g.startswith("!") for inside in ("", "/")]
    if not left_out:
        return wanted
    unwanted = _any_glob(left_out, file_glob)
    return lambda path: wanted(path) and not unwanted(path)


def _any_glob(globs: Iterable[str], source: str) -> Matcher:
    expressions: list[str] = []
    # Brackets may be meant as they are, as in the route `app/[id]/page.tsx`.
    for pattern in dict.fromkeys(
        form for g in globs for form in (g, regex.sub(r"(?<!\\)[][]", r"\\\g<0>", g))
    ):
        anchored = pattern[1:] if pattern.startswith("/") else f"**/{pattern}"
        expressions.append(glob_regex(f"{anchored}**" if anchored.endswith("/") else anchored, braces=True))
        if sum(map(len, expressions)) > _LONGEST_REGEX:
            raise _unusable(source, "it has too many wildcards and alternatives")
    matches = any_of(expressions, source)
    return lambda path: matches(composed(path))


def _unusable(pattern: str, cause: object) -> ToolError:
    return ToolError(f"The glob {shorten(pattern)} cannot be used: {shorten(str(cause))}.")
