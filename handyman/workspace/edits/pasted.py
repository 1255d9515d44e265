"""Recognises what a model adds when it copies text: line numbers, code fences, and dots for a gap."""

import re

# This matches our own `12|`, and what `cat -n`, grep and other servers print.
_NUMBER = re.compile(r" {0,8}([0-9]{1,9})( ?\||\t|:|→)")
_FENCE = re.compile(r"(?:`{3,}|~{3,}) ?[\w+#.-]*\s*")
_ELLIPSIS = re.compile(r"(?:#|//)? ?(?:\.\.\.|…)(?: [a-z ]{1,40}(?:\.\.\.|…))?")
_FOOTER = re.compile(r"\[Lines [0-9]+-[0-9]+ of [0-9]+\..*\]")
_NOTICE = re.compile(
    r"\[(?:(?:Partial\. Lines|Characters) [0-9]+-[0-9]+ of [0-9]+\..*|Partial: this is not the whole file\."
    r"|Read as [\w-]+[. ].*|Cut: [0-9]+ more .*|\.\.\. [0-9]+ characters cut \.\.\.)\]"
)


def is_fence(line: str) -> bool:
    return _FENCE.fullmatch(line) is not None


def is_ellipsis(line: str) -> bool:
    """True for a line such as `...` or `// ... existing code ...`."""
    return _ELLIPSIS.fullmatch(line.strip()) is not None


def is_notice(line: str) -> bool:
    """True for a line that our own answers put around a file's text."""
    return bool(_FOOTER.fullmatch(line) or _NOTICE.fullmatch(line))


def without_fence(text: str) -> str:
    lines = text.strip().split("\n")
    return "\n".join(lines[1:-1]) if len(lines) > 1 and is_fence(lines[0]) and is_fence(lines[-1]) else text


def split_number(line: str, like: str, gap: str = "") -> tuple[int | None, str]:
    """Split a line into its number and its text, if it is numbered in the same style as `like`.

    Among lines such as `12|text`, the line `404: "gone"` has no number. `gap` is what follows the number's
    mark, as the space does in `12: text`.
    """
    found = _NUMBER.match(line)
    if not found or _style(line) != _style(like):
        return None, line
    return int(found[1]), line[found.end() :].removeprefix(gap)


def without_numbers(text: str, like: str, gap: str = "") -> str:
    like = like.lstrip("\n")
    return "\n".join(split_number(x, like, gap)[1] for x in text.split("\n") if not _FOOTER.fullmatch(x))


def is_numbered(line: str) -> bool:
    return _NUMBER.match(line) is not None


def are_keys(old: str, new: str) -> bool:
    """True if the numbers that start both texts are data, as when `404: a` becomes `410: b`."""
    before, after = (_NUMBER.match(text.lstrip("\n")) for text in (old, new))
    if not before or not after or before[2] != after[2] or "|" in before[2]:
        return False
    return not 0 <= int(after[1]) - int(before[1]) <= old.strip("\n").count("\n")


def _style(line: str) -> tuple[str, bool] | None:
    found = _NUMBER.match(line)
    # An indented number before a colon is more likely a key.
    return (found[2], found[2] == ":" and line.startswith(" ")) if found else None


def first_number(text: str) -> int | None:
    """Return the first number if all lines are numbered in a row, as `read_file` shows them, or else None."""
    found = [_NUMBER.match(line) for line in text.split("\n") if line.strip() and not _FOOTER.fullmatch(line)]
    numbers = [int(match[1]) for match in found if match]
    if numbers and numbers == list(range(numbers[0], numbers[0] + len(found))):
        return numbers[0]
    return None
