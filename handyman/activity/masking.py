"""Text and arguments as they may be kept and shown: without secrets, and without bulk."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import fields
from itertools import islice

from handyman.settings import values
from handyman.settings.schema import Settings
from handyman.settings.values import MASK
from handyman.text.clip import clip_middle
from handyman.text.encoding import printable

_VALUE_CHARS = 1500
_VALUES = 200
_DEPTH = 6
# A shorter value, such as "true", is more likely a switch, and would be masked all over the log.
_SHORTEST_GUESS = 8

_WORDS = r"token(?!s|iz)|secret|passw(?:or)?d|passphrase|credential|(?:api|access|private)[_-]?key|cookie"
_SECRET_NAME = re.compile(rf"{_WORDS}|authorization", re.IGNORECASE)
_VALUE = r"""(?:"[^"]*"?|'[^']*'?|[^\s"'&;]+)"""
# What follows the first group is the secret. A pattern is tried only on text with one of its hints, since
# looking for those is many times quicker.
_NAME_HINTS = ("token", "secret", "pass", "credential", "key", "cookie")
_SHAPES = [
    (hints, re.compile(pattern, re.IGNORECASE))
    for hints, pattern in (
        (("://",), r"(://)[^/\s]+(?=@)"),
        (("bearer", "authorization"), r"(\bbearer +|\bauthorization\W{1,4}(?:basic|token) +)[\w.~+/=-]+"),
        (_NAME_HINTS, rf"""((?:{_WORDS})[\w-]{{0,30}}["']? *[=:] *){_VALUE}"""),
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
    return set(filter(None, found))


class Masker:
    def __init__(self, secrets: Iterable[str]) -> None:
        # Longest first, or one secret inside another would leave the rest of that one to be read.
        self._secrets = sorted(secrets, key=len, reverse=True)

    def known(self, text: str) -> str:
        """Masks only what is certain to be a secret."""
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return printable(text)

    def text(self, text: str, limit: int) -> str:
        """Also masks what looks like one, and keeps the start and the end of a long text."""
        text = clip_middle(self.known(text), "", 0, limit)
        lower = text.lower()
        for hints, pattern in _SHAPES:
            if any(hint in lower for hint in hints):
                text = pattern.sub(rf"\1{MASK}", text)
        return text

    def arguments(self, arguments: Mapping[str, object]) -> object:
        """What is masked for its name becomes a known secret, since an answer may repeat it."""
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
                self.text(str(name), 100): self._learn(item)
                if item and _SECRET_NAME.search(str(name)[:100])
                else visit(item, depth + 1)
                for name, item in value.items()
            }

        return visit(dict(islice(arguments.items(), _VALUES // 2)), 0)

    def _learn(self, value: object) -> str:
        if isinstance(value, str) and len(value) >= _SHORTEST_GUESS:
            self._secrets = sorted([*self._secrets, value], key=len, reverse=True)
        return MASK
