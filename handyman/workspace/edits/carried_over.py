"""Carries the change of one value from a guessed text over to the line that was meant."""

import re

_TOKEN = re.compile(r"\w+(?:[.:-]\w+)*")
_LONGEST_LINE = 200


def carried_over(text: str, old: str, new: str) -> tuple[str, str] | None:
    """Return a line as it is and as it should be, such as `Nights: 4` and `Nights: 6` for `4 nights`.

    The two texts must differ in one word. The line must be the only one with that word and all their others.
    """
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    changes = [(was, will_be) for was, will_be in zip(before, after, strict=False) if was != will_be]
    if len(before) != len(after) or len(changes) != 1 or len(before) < 2:
        return None
    ((was, will_be),), wanted = changes, _words(old)
    lines = [line.strip() for line in text.split("\n") if was in line and wanted <= _words(line)]
    if len(lines) != 1 or len(lines[0]) > _LONGEST_LINE or _TOKEN.findall(lines[0]).count(was) != 1:
        return None
    return lines[0], _TOKEN.sub(lambda token: will_be if token[0] == was else token[0], lines[0])


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))
