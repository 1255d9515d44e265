"""Recognises values that a model sends in place of the one that it means."""

import json
import re
from collections.abc import Mapping
from typing import Any

_PLACEHOLDER = re.compile(
    r"null|none|nil|undefined|n/a|default|optional|not specified|<[\w -]+>", re.IGNORECASE
)
_DURATION = re.compile(r"([0-9]{1,9}(?:\.[0-9]+)?) ?(ms|s|sec|second|m|min|minute|h|hour)s?", re.IGNORECASE)
_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
# No timeout may be this long in seconds, and other servers take theirs in milliseconds.
_SURELY_MILLISECONDS = 10_000


def is_placeholder(value: object) -> bool:
    """True for a word that stands for no value."""
    return isinstance(value, str) and _PLACEHOLDER.fullmatch(value.strip()) is not None


def is_in_seconds(name: str) -> bool:
    return name == "timeout" or name.endswith("_seconds")


def as_seconds(value: Any, most: float | None) -> Any:
    """Return a duration such as `2 min` in seconds, and any other value as it is."""
    if isinstance(value, str) and (found := _DURATION.fullmatch(value.strip())):
        unit = found[2].lower()
        return float(found[1]) * _SECONDS_IN[unit if unit == "ms" else unit[0]]
    is_too_long = type(value) in (int, float) and most is not None and value > most
    return value / 1000 if is_too_long and value >= _SURELY_MILLISECONDS and value % 1000 == 0 else value


def with_json_as_text(arguments: Mapping[str, Any]) -> Mapping[str, Any]:
    """Write out an object or a list that is given as the content of a JSON file."""
    content = arguments.get("content")
    if isinstance(content, dict | list) and str(arguments.get("path")).endswith(".json"):
        return {**arguments, "content": json.dumps(content, indent=2, ensure_ascii=False) + "\n"}
    return arguments
