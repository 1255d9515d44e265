"""Estimates a regex's compiled size, because compiling unrolls repeats and has no timeout."""

import regex

_VERBOSE = regex.compile(r"\(\?[\w-]*x")
_TOKEN = regex.compile(
    r"(?P<comment>\(\?#[^)]*\))|\\.|\[\^?\]?(?:\\.|\[:\^?\w+:\]|[^\]\\])*+\]"
    r"|\{(?P<least>[0-9]*)(?:,[0-9]*)?\}|.",
    regex.DOTALL,
)
_CAP = 10**9


def unrolled_size(pattern: str) -> int:
    """Estimate the number of atoms after repeats are unrolled, erring upwards."""
    if _VERBOSE.search(pattern):
        pattern = regex.sub(r"(\\.)|\s", r"\1", pattern)
        if "#" in pattern:
            return _as_if_nested(pattern)
    if "(?V1" in pattern:
        return _as_if_nested(pattern)
    # Each open group has a list of the sizes of its parts.
    groups: list[list[int]] = [[0]]
    for token in _TOKEN.finditer(pattern):
        if token[0] == "(":
            groups.append([0])
        elif token[0] == ")" and len(groups) > 1:
            inside = groups.pop()
            groups[-1].append(sum(inside))
        elif token[0] == "+" or token["least"] is not None:
            groups[-1][-1] = min(_CAP, groups[-1][-1] * _copies(token["least"] or "1"))
        elif not token["comment"]:
            groups[-1].append(1)
    return sum(map(sum, groups))


def _as_if_nested(pattern: str) -> int:
    """Assume that all repeats are nested, where comments or nested sets hide the pattern's structure."""
    size = len(pattern)
    for counted in regex.findall(r"\+|\{[^{},]*", pattern):
        size = min(_CAP, size * _copies(regex.sub(r"[^0-9]", "", counted) or "1"))
    return size


def _copies(least: str) -> int:
    return int(least.lstrip("0")[:10] or "0") + 1
