"""Names with `/` between their levels."""

import re
import unicodedata

from handyman.text.encoding import printable

_WRAPPERS = {'""', "''", "``", "<>", "“”", "‘’"}
_TYPOGRAPHY = str.maketrans("‘’“”‐–—", "''\"\"---")


def ancestors(name: str) -> list[str]:
    """Return the folders above a name, outermost first: `a` and `a/b` for `a/b/c`."""
    return [name[:end] for end, character in enumerate(name) if character == "/"]


def tidied(path: str) -> str:
    """Return a path without the blanks and quoting marks around it, and with `/` for Windows's `\\`."""
    path = path.strip().strip("\u200b\u200e\u200f\ufeff")
    # Markdown's bold is told from a glob by the whole file name in it.
    path = re.sub(r"^\*\*([^*]+\.\w+)\*\*$", r"\1", path)
    while len(path) > 2 and path[0] + path[-1] in _WRAPPERS:
        path = path[1:-1].strip()
    # systemd names its units with escapes such as `\x2d`.
    return re.sub(r"\\+(?!x[0-9a-f]{2})", "/", path)


def as_seen(name: str) -> str:
    """Return one form for all the spellings of a name that look alike to a person."""
    return " ".join(unicodedata.normalize("NFC", printable(name)).translate(_TYPOGRAPHY).split())
