"""One library to depend on. Invariant: nothing in it can end a string or start code in a build file."""

from dataclasses import dataclass

import regex

from handyman.errors import ToolError
from handyman.text.wording import shorten

_COORDINATE = r"\w[\w.-]*+"
_RULES = {
    "alias": (
        r"(?=..)[a-z][A-Za-z0-9]*+(?:[-_.][A-Za-z][A-Za-z0-9]*+)*+",
        "okhttp-logging, where each part starts with a small letter",
    ),
    "group": (_COORDINATE, "com.squareup.okhttp3"),
    "name": (_COORDINATE, "okhttp"),
    "version": (r"[\w+\[\](][\w.+\-\[\](),! ]*+", "4.12.0"),
    "configuration": (r"[A-Za-z]\w*+", "implementation or testImplementation"),
}
_RESERVED_FIRST = ("bundles", "versions", "plugins")
_RESERVED = {"class", "convention", "extensions"}
_KOTLIN_KEYWORD = regex.compile(
    "as|break|continue|do|else|false|for|fun|if|in|interface|is|null|object|package|return|super|this|throw"
    "|true|try|typealias|typeof|val|var|when|while"
)


@dataclass(frozen=True)
class Dependency:
    alias: str
    group: str
    name: str
    version: str
    configuration: str

    def __post_init__(self) -> None:
        for key, (pattern, example) in _RULES.items():
            value = getattr(self, key)
            if len(value) > 200 or not regex.fullmatch(pattern, value, regex.ASCII):
                raise ToolError(f"{key} {shorten(value)!r} is not valid. Give one such as {example}.")
        parts = alias_parts(self.alias)
        if parts[0] in _RESERVED_FIRST or _RESERVED.intersection(parts):
            raise ToolError(f"Gradle reserves a word in the alias '{self.alias}'. Choose another alias.")

    @property
    def module(self) -> str:
        return f"{self.group}:{self.name}"

    def accessor(self, *, kotlin: bool) -> str:
        parts = (f"`{p}`" if kotlin and _KOTLIN_KEYWORD.fullmatch(p) else p for p in alias_parts(self.alias))
        return ".".join(["libs", *parts])


def alias_parts(alias: str) -> list[str]:
    """Split an alias as Gradle does, to which `my-lib`, `my_lib` and `my.lib` are the same."""
    return [part[:1].lower() + part[1:] for part in regex.split("[-_.]", alias)]
