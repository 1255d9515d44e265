"""Text and arguments as they may be kept and shown: without secrets, and without bulk."""

import json
import re
import string
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path

from handyman.errors import HandymanError
from handyman.settings import values
from handyman.settings.envfile import read_config_text
from handyman.settings.schema import Settings
from handyman.settings.values import MASK
from handyman.text.clip import clip_middle
from handyman.text.encoding import printable

_VALUE_CHARS = 1500
_VALUES = 200
_DEPTH = 6
_JSON_CHARS = 20_000
# How far beyond a cut to look for what gives a secret away: the length of a private key.
_MARGIN = 4000
# A shorter value, such as "true", is more likely a switch, and would be masked all over the log.
_SHORTEST_GUESS = 8
_NAME_CHARS = 100

_SECRET_NAME = re.compile(
    r"""token(?!s|iz) | secret | pass(?:wd|word|phrase|code) | credential | cookie | authorization
    | (?:api|access|private)[_-]?key
    # These are also parts of ordinary names, such as `passed` and `author`, so they must end the name.
    | (?: (?<!by)(?<!com)(?<!ask)pass | (?<!old)pwd | pw | auth | creds | _pat ) \d* $
    # In small letters, most keys are no secret: `change_key`, `sort_key`.
    | (?:app|auth|account|client|master|signing|encryption|license|ssh)[_-]?key $
    | (?-i: _KEY\d*$ | _(?:PASS|PWD)_ )""",
    re.IGNORECASE | re.VERBOSE,
)
_NAME_LETTERS = f"{string.ascii_letters}{string.digits}_-"
# A test's verdict, a sentence, and the shell's current folder.
_NO_SECRET = re.compile(r"PASS:|(?<=\w )pass:|PWD=/")

# The patterns below are for text in small letters. Each starts with its key, and is tried only on text that
# holds it, since looking for a word is many times quicker.

# In JSON that is itself inside a string, quotes and line breaks have backslashes before them.
_ASSIGNED = r"""(?:\\*["'] *[=:](?:\s|\\+[nrt])*\\*| *[=:] *)"""
_VALUE = re.compile(r""""[^"]*"?|'[^']*'?|(?:(?:bearer|basic|token) +)?[^\s"'&;]+""")
# The end of a name that may be a secret's, up to its value. Every secret name holds one of these words.
_NAME_ENDS = {
    word: re.compile(rf"({word}[\w-]{{0,30}}+){_ASSIGNED}")
    for word in ("token", "secret", "pass", "cred", "cookie", "auth", "key", "pw", "_pat")
} | {"--": re.compile(r"(--\w[\w-]{0,60}+) +")}
# The group is a secret, whatever its name.
_SHAPES = {
    "://": re.compile(r"://([^/\s]+)@"),
    "bearer ": re.compile(r"bearer(?<!\wbearer) +([\w.~+/=-]+)"),
    "authorization": re.compile(r"authorization\W{1,4}(?:basic|token) +([\w.~+/=-]+)"),
    "-----begin ": re.compile(
        r"-----begin [a-z ]{0,20}private key[a-z ]{0,6}-----(?s:(.*?))(?=-----end |\Z)"
    ),
    "-u": re.compile(r"""-u(?:ser)? +["']?[^\s:]+:(\S+)"""),
} | {
    start: re.compile(rf"({start}(?<!\w{start}){rest}[\w-]{{12,}})")
    for start, rest in {
        "sk-": "",
        "gh": "[pousr]_",
        "github_pat_": "",
        "glpat-": "",
        "xox": "[a-z]-",
        "akia": "",
    }.items()
}


def secrets_of(settings: Settings) -> set[str]:
    """The secret settings, the generated token, and the variables whose names say that they are secret."""
    found = {getattr(settings, f.name) for f in fields(settings) if f.metadata.get("parse") is values.secret}
    found |= {
        value
        for name, value in settings.environ.items()
        if name != "PWD" and len(value) >= _SHORTEST_GUESS and _is_secret_name(name)
    }
    with suppress(OSError):
        found.add((settings.state_dir / "token").read_text("ascii", "ignore").strip())
    if settings.mcp_config:
        found |= _secrets_of_children(settings.mcp_config)
    return set(filter(None, found))


@cache
def _secrets_of_children(config: Path) -> frozenset[str]:
    """Also those of servers that are not started, which `read_servers` leaves out."""
    from handyman.text.jsonfile import STRICT, parse

    try:
        document = parse(config, read_config_text(config), STRICT)
    except (HandymanError, ValueError, RecursionError):
        return frozenset()
    groups = document.values() if isinstance(document, dict) else ()
    entries = [entry for group in groups if isinstance(group, dict) for entry in group.values()]
    return frozenset(_named_secrets(entries))


class Masker:
    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets: list[str] = []
        self._learn(secrets)

    def known(self, text: str) -> str:
        """Masks only what is certain to be a secret."""
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return printable(text)

    def text(self, text: str, limit: int) -> str:
        """Also masks what looks like one, and keeps the start and the end of a long text."""
        text, reach = self.known(text), limit + _MARGIN
        if len(text) <= 2 * reach:
            return clip_middle(_without_shapes(text), "", 0, limit)
        head, tail = _without_shapes(text[:reach]), _without_shapes(text[-reach:])
        return clip_middle(head, tail, len(text) - 2 * reach, limit)

    def arguments(self, arguments: Mapping[str, object]) -> object:
        """What is masked for its name becomes a known secret, since an answer may repeat it."""
        arguments = dict(islice(arguments.items(), _VALUES // 2))
        self._learn(islice(_named_secrets(arguments), _VALUES))
        room = _VALUES

        def visit(value: object, depth: int) -> object:
            nonlocal room
            room -= 1
            if isinstance(value, str):
                return self.text(value, _VALUE_CHARS)
            if not isinstance(value, Mapping | list | tuple):
                return value if value is None or isinstance(value, int | float) else str(type(value))
            if depth == _DEPTH or room < len(value):
                return f"[{len(value)} items]"
            if not isinstance(value, Mapping):
                return [visit(item, depth + 1) for item in value]
            return {
                self.text(str(name), _NAME_CHARS): MASK
                if item and _is_secret_name(str(name)[:_NAME_CHARS])
                else visit(item, depth + 1)
                for name, item in value.items()
            }

        return visit(arguments, 0)

    def _learn(self, secrets: Iterable[str]) -> None:
        if not (found := set(secrets)):
            return
        # An answer may be JSON, and an argument JSON inside JSON.
        for _ in range(2):
            found |= {json.dumps(one, ensure_ascii=only)[1:-1] for one in found for only in (True, False)}
        # Longest first, or one secret inside another would leave the rest of that one to be read.
        self._secrets = sorted(found.union(self._secrets), key=len, reverse=True)


@lru_cache(maxsize=1024)
def _is_secret_name(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None


def _without_shapes(text: str) -> str:
    """Masks the values of secret names, and what is a secret by its shape."""
    # Offsets must hold for both, and this is the one letter whose small form is longer.
    lower = text.replace("İ", "i").lower()
    spans = [
        found.span(1) for start, shape in _SHAPES.items() if start in lower for found in shape.finditer(lower)
    ]
    for word, name_end in _NAME_ENDS.items():
        if word in lower:
            spans += _secret_values(text, lower, name_end)
    kept, position = [], 0
    for start, end in sorted(spans):
        if start >= position:
            kept.append(text[position:start])
        position = max(position, end)
    return MASK.join([*kept, text[position:]])


def _secret_values(text: str, lower: str, name_end: re.Pattern[str]) -> Iterator[tuple[int, int]]:
    position = 0
    while found := name_end.search(lower, position):
        position = found.end()
        before = text[max(0, found.start() - 40) : found.start()]
        start = found.start() - len(before) + len(before.rstrip(_NAME_LETTERS))
        secret = _is_secret_name(text[start : found.end(1)]) and not _NO_SECRET.match(text, start)
        if secret and (value := _VALUE.match(lower, position)):
            position = value.end()
            yield value.span()


def _named_secrets(value: object, depth: int = 0, secret: bool = False) -> Iterator[str]:
    """The strings below a secret's name, also in an object that a model has sent as JSON text."""
    if depth > _DEPTH:
        return
    if isinstance(value, Mapping):
        for name, item in islice(value.items(), _VALUES):
            yield from _named_secrets(item, depth + 1, secret or _is_secret_name(str(name)[:_NAME_CHARS]))
    elif isinstance(value, list | tuple):
        for item in value[:_VALUES]:
            yield from _named_secrets(item, depth + 1, secret)
    elif isinstance(value, str):
        if secret and len(value) >= _SHORTEST_GUESS:
            yield value
        elif len(value) <= _JSON_CHARS and value.lstrip().startswith("{"):
            with suppress(ValueError, RecursionError):
                yield from _named_secrets(json.loads(value), depth + 1, secret)
