"""Parsers for the values of settings. Each takes text, and raises ValueError with what it expected."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from handyman.settings.validation import Validator, expecting, validator

MASK = "***"

# pydantic's `int` and `bool` would also take such text as "+8_0" and "t".
Digits = Annotated[int, BeforeValidator(lambda text: int(text) if text.isdecimal() else None)]
_ON, _OFF = ("on", "true", "yes", "1"), ("off", "false", "no", "0")
_LOWER_CASE = BeforeValidator(str.lower)
_Seconds = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(float)]

switch = validator(Literal[_ON + _OFF], _LOWER_CASE, AfterValidator(_ON.__contains__), expecting("on or off"))
seconds = validator(_Seconds, Field(gt=0), expecting("a number of seconds above 0"))
short_name = validator(
    str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$"), expecting("up to 64 letters, digits, - and _")
)
# A secret has to fit into an HTTP header.
secret = validator(str, Field(pattern=r"^[!-~]*$"), expecting("ASCII without spaces"))


def whole(low: int, high: int | None = None) -> Validator:
    wanted = f"a whole number from {low} " + ("up" if high is None else f"to {high}")
    return validator(Digits, Field(ge=low, le=high), expecting(wanted))


def seconds_within(low: float, high: float) -> Validator:
    """Return a parser that gives whole seconds as an int, so that 60 is not saved and shown as 60.0."""
    return validator(
        _Seconds,
        Field(ge=low, le=high),
        AfterValidator(lambda value: int(value) if value.is_integer() else value),
        expecting(f"a number of seconds from {low} to {high}"),
    )


def choice(*options: str) -> Validator:
    return validator(Literal[options], _LOWER_CASE, expecting(" or ".join(options)))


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


def url(text: str) -> str:
    # pydantic's HttpUrl would take "http:host", and would rewrite the address that the user gave.
    with suppress(ValueError):
        parts = urlsplit(text)
        has_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        if has_address and text.isprintable() and " " not in text:
            return text.rstrip("/")
    raise ValueError("an http or https URL, such as http://localhost:8080")


def base_url(text: str) -> str:
    # Routes are appended to this URL, and after "?" or "#" they would not be part of its path.
    if "?" in text or "#" in text:
        raise ValueError("an http or https URL without ? or #")
    return url(text)


def origins(text: str) -> tuple[str, ...]:
    return tuple(url(word).lower() for word in words(text))


def without_password(address: str) -> str:
    """Return the URL with its user name and password masked, so that it can be shown."""
    return re.sub(r"(?<=://)[^/]*@", MASK + "@", address, count=1)
