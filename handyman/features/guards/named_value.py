"""Recognises an edit that gives a thing's name as the old text, and means to change its value."""

import re

from handyman.features.guards.file_kinds import kind_of
from handyman.text.lines import to_lf

_NUMBER = r"[-+]?\d[\d.:/-]*"
_LONGEST_LINE = 300


def meant_edit(path: str, text: str, old: str, new: str) -> tuple[str, str] | None:
    """Return the line as it is and with the value set, or None if the edit looks as if it is meant."""
    text = to_lf(text)
    if text.count(old) != 1 or not re.fullmatch(r"[^\W\d][\w .-]*", old):
        return None
    before, _, after = text.partition(old)
    head, rest = before.rpartition("\n")[2], after.partition("\n")[0]
    if len(head + rest) > _LONGEST_LINE:
        return None
    if kind_of(path) == "table":
        meant = _in_row(rest, new)
    else:
        meant = _in_setting(rest, old, new) if re.fullmatch(r"\W*", head) else ""
    return (f"{head}{old}{rest}".strip(), f"{head}{old}{meant}".strip()) if meant else None


def _in_row(rest: str, new: str) -> str:
    """Return the rest of a row with its one number replaced, if `new` is a number."""
    meant, numbers = re.subn(rf"(?<=[,;\t]){_NUMBER}(?=[,;\t]|$)", lambda _: new, rest)
    return meant if numbers == 1 and re.fullmatch(_NUMBER, new) else ""


def _in_setting(rest: str, old: str, new: str) -> str:
    """Return the rest of a `name = value` line with the value that `new` gives, alone or after the name."""
    line = re.fullmatch(r"""(["']?\s*[=:]\s*)([\w.:/+-]+)([,;]?\s*(?:#.*)?)""", rest)
    given = re.fullmatch(rf"""{re.escape(old)}["']?\s*[=:]\s*([\w.:/+-]+)|({_NUMBER})""", new)
    return f"{line[1]}{given[1] or given[2]}{line[3]}" if line and given else ""
