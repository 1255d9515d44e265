"""Reads and writes git's config, as a dictionary with keys such as `remote.origin.url`.

A repository's config is untrusted, and is needed where git is not installed, so it is parsed here and its
includes are never opened.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import regex

from handyman import limits

# Closing quotes and brackets are optional, so that a broken file cannot make this backtrack.
_STATEMENT = regex.compile(
    r"""
      \[ (?P<section> [^\]\s"]* ) [ \t]* (?: " (?P<subsection> (?: [^"\\\n] | \\. )*+ ) "? )? \]?
    | (?P<name> [\w-]++ ) [ \t]*+ = (?P<value> (?: " (?: [^"\\\n] | \\. )*+ "? | \\. | [^"\\\n#;] )*+ )
    | \S [^\n]*
    """,
    regex.VERBOSE | regex.DOTALL,
)
_ESCAPES = {"n": "\n", "t": "\t", "b": "\b", "\n": ""}


def parse_config(text: str) -> Iterator[tuple[str, str]]:
    """Yield each key that is given a value, in order. Section and variable names are in lower case."""
    section = ""
    for found in _STATEMENT.finditer(text.removeprefix("\ufeff").replace("\r\n", "\n")):
        if found["section"] is not None:
            section = found["section"].lower()
            if found["subsection"] is not None:
                section += f".{_unquote(found['subsection'])}"
        elif found["name"]:
            yield f"{section}.{found['name'].lower()}", _unquote(found["value"].strip(" \t"))


def format_config(config: Mapping[str, str]) -> str:
    """Return the text of a config file. The keys must have no subsection."""
    lines = []
    for key, value in config.items():
        section, _, name = key.partition(".")
        quoted = value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        lines.append(f'[{section}]\n\t{name} = "{quoted}"\n')
    return "".join(lines)


def listed_config(records: Iterable[str]) -> dict[str, str]:
    """Parse the records that `git config --null` prints. To git, a key without a value is true."""
    entries = (record.partition("\n") for record in records)
    return {key: value if given else "true" for key, given, value in entries}


def read_git_file(path: Path, *, follow_links: bool = True) -> bytes:
    """Return up to 1 MiB of a file, or nothing if it is missing or not a regular file. Raises OSError."""
    if not os.path.isfile(path) or (not follow_links and os.path.islink(path)):
        return b""
    # The flags matter if a command has just swapped in a named pipe or a link.
    flags = os.O_RDONLY | os.O_NONBLOCK | (0 if follow_links else os.O_NOFOLLOW)
    with open(os.open(path, flags), "rb") as file:
        return file.read(limits.MIB) or b""


def _unquote(text: str) -> str:
    return regex.sub(r'(?s)\\(.)|"', lambda found: _ESCAPES.get(found[1], found[1] or ""), text)
