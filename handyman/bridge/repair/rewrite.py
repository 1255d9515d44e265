"""Takes the changes of code from a model's version of a declaration, and keeps the user's comments."""

import re
import textwrap
from difflib import SequenceMatcher

from handyman.text.lines import indentation

_PROSE = re.compile(r'(?ms)^[ \t]*(?:(?:#|//)[^\n]*|""".*?"""|/\*.*?\*/)?[ \t]*$')


def merged(old: str, new: str) -> str:
    """Return `old` with the code of `new`. Comments, docstrings and blank lines stay as they were."""
    lines = old.split("\n")
    places, was = _code(old)
    wanted = _code(textwrap.indent(textwrap.dedent(new), indentation(old)))[1]
    changes = SequenceMatcher(None, was, wanted, autojunk=False).get_opcodes()
    for kind, start, end, first, last in reversed(changes):
        if kind != "equal":
            for place in reversed(places[start:end]):
                del lines[place]
            at = places[start] if start < len(places) else places[-1] + 1
            lines[at:at] = wanted[first:last]
    return "\n".join(lines)


def _code(text: str) -> tuple[list[int], list[str]]:
    """Return the indexes of the lines of code, and those lines."""
    lines = _PROSE.sub(lambda prose: "\n" * prose[0].count("\n"), text).split("\n")
    return [index for index, line in enumerate(lines) if line], [line.rstrip() for line in lines if line]
