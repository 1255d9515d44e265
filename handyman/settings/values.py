"""Parsers for the values of settings. Each raises ValueError with what it expected."""

import math
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

MASK = "***"

_SWITCH = {"on": True, "true": True, "yes": True, "1": True}
_SWITCH |= {"off": False, "false": False, "no": False, "0": False}


def switch(text: str) -> bool:
    if text.lower() not in _SWITCH:
        raise ValueError("on or off")
    return _SWITCH[text.lower()]


def whole(low: int, high: float = math.inf) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and low <= int(text) <= high):
            raise ValueError(f"a whole number from {low}" + (f" to {high}" if high < math.inf else " up"))
        return int(text)

    return parse


def seconds(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = 0
    if not 0 < value < math.inf:
        raise ValueError("a number of seconds above 0")
    return value


def seconds_within(low: float, high: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        with suppress(ValueError):
            if low <= (value := float(text)) <= high:
                return int(value) if value.is_integer() else value
        raise ValueError(f"a number of seconds from {low} to {high}")

    return parse


def short_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", text):
        raise ValueError("up to 64 letters, digits, - and _")
    return text


def choice(*options: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.lower() not in options:
            raise ValueError(" or ".join(options))
        return text.lower()

    return parse


def words(text: str) -> tuple[str, ...]:
    return tuple(word.strip() for word in text.split(",") if word.strip())


def path(text: str) -> Path:
    try:
        if b"\0" in os.fsencode(text):
            raise ValueError("a path without a NUL character")
        return Path(text).expanduser()
    except UnicodeError:
        raise ValueError("a path that this locale can spell; set LANG=C.UTF-8") from None
    except RuntimeError:
        raise ValueError("a path; that user has no home folder") from None


def paths(text: str) -> tuple[Path, ...]:
    return tuple(path(word) for word in words(text))


def secret(text: str) -> str:
    # It travels in an HTTP header.
    if not all("!" <= character <= "~" for character in text):
        raise ValueError("ASCII without spaces")
    return text


def url(text: str) -> str:
    try:
        parts = urlsplit(text)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not text.isprintable() or " " in text:
        raise ValueError("an http or https URL, such as http://localhost:8080")
    return text.rstrip("/")


def base_url(text: str) -> str:
    # Routes are appended to it, and after either sign they would no longer be the path.
    if "?" in text or "#" in text:
        raise ValueError("an http or https URL without ? or #")
    return url(text)


def without_password(address: str) -> str:
    """A URL as it may be shown."""
    return re.sub(r"(?<=://)[^/]*@", MASK + "@", address, count=1)


def origins(text: str) -> tuple[str, ...]:
    return tuple(url(word).lower() for word in words(text))
