"""Text and arguments as they may be kept and shown: without secrets, and without bulk."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields
from functools import cache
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

_WORDS = r"token(?!s|iz)|secret|passw(?:or)?d|passphrase|credential|(?:api|access|private)[_-]?key|cookie"
_SECRET_NAME = re.compile(rf"{_WORDS}|authorization", re.IGNORECASE)
_VALUE = r"""(?:"[^"]*"?|'[^']*'?|[^\s"'&;]+)"""
# In JSON that is itself inside a string, quotes and line breaks have backslashes before them.
_ASSIGNED = r"""(?:\\*["'] *[=:](?:\s|\\+[nrt])*\\*| *[=:] *)"""
# What follows the first group is the secret. A pattern is tried only on text with one of its hints, since
# looking for those is many times quicker.
_NAME_HINTS = ("token", "secret", "pass", "credential", "key", "cookie")
_SHAPES = [
    (hints, re.compile(pattern, re.IGNORECASE))
    for hints, pattern in (
        (("://",), r"(://)[^/\s]+(?=@)"),
        (("bearer", "authorization"), r"(\bbearer +|\bauthorization\W{1,4}(?:basic|token) +)[\w.~+/=-]+"),
        (("private key",), r"(-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----)[\s\S]*?(?=-----END |\Z)"),
        (_NAME_HINTS, rf"((?:{_WORDS})[\w-]{{0,30}}{_ASSIGNED}){_VALUE}"),
        (_NAME_HINTS, rf"(--[\w-]{{0,30}}(?:{_WORDS}) +){_VALUE}"),
        (("-u",), r"""((?:-u|--user) +["']?[^\s:]+:)\S+"""),
        (
            ("sk-", "gh", "github_", "glpat-", "xox", "akia"),
            r"()\b(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA)[\w-]{12,}",
        ),
    )
]


def secrets_of(settings: Settings) -> set[str]:
    """The secret settings, the generated token, and the variables whose names say that they are secret."""
    found = {getattr(settings, f.name) for f in fields(settings) if f.metadata.get("parse") is values.secret}
    found |= {
        value
        for name, value in settings.environ.items()
        if _SECRET_NAME.search(name) and len(value) >= _SHORTEST_GUESS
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
                self.text(str(name), 100): MASK
                if item and _SECRET_NAME.search(str(name)[:100])
                else visit(item, depth + 1)
                for name, item in value.items()
            }

        return visit(arguments, 0)

    def _learn(self, secrets: Iterable[str]) -> None:
        found = set(secrets)
        # An answer may be JSON, and an argument JSON inside JSON.
        for _ in range(2):
            found |= {json.dumps(one, ensure_ascii=only)[1:-1] for one in found for only in (True, False)}
        # Longest first, or one secret inside another would leave the rest of that one to be read.
        self._secrets = sorted(found.union(self._secrets), key=len, reverse=True)


def _without_shapes(text: str) -> str:
    lower = text.lower()
    for hints, pattern in _SHAPES:
        if any(hint in lower for hint in hints):
            text = pattern.sub(rf"\1{MASK}", text)
    return text


def _named_secrets(value: object, depth: int = 0, secret: bool = False) -> Iterator[str]:
    """The strings below a secret's name, also in an object that a model has sent as JSON text."""
    if depth > _DEPTH:
        return
    if isinstance(value, Mapping):
        for name, item in islice(value.items(), _VALUES):
            yield from _named_secrets(item, depth + 1, secret or bool(_SECRET_NAME.search(str(name)[:100])))
    elif isinstance(value, list | tuple):
        for item in value[:_VALUES]:
            yield from _named_secrets(item, depth + 1, secret)
    elif isinstance(value, str):
        if secret and len(value) >= _SHORTEST_GUESS:
            yield value
        elif len(value) <= _JSON_CHARS and value.lstrip().startswith("{"):
            with suppress(ValueError, RecursionError):
                yield from _named_secrets(json.loads(value), depth + 1, secret)
