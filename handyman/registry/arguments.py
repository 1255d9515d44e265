"""Checks a call's arguments against the manifest, and repairs the slips of small models.

Invariants: a string meant for a string parameter passes untouched. A guess is never acted on: a name is
either a known synonym or it is reported. A parameter listed under the tool's `exact` is not repaired.
"""

import json
import math
import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Annotated, Any

from pydantic import Field

from handyman.errors import ToolError
from handyman.registry import meant
from handyman.registry.manifest import Tool
from handyman.settings.values import Parser, parser
from handyman.text.clip import compact_json
from handyman.text.encoding import has_surrogate, printable
from handyman.text.wording import did_you_mean, shorten

# Models have learnt these names from other servers. A name that is listed under several parameters stands
# for the first of them in the tool's schema.
_SYNONYMS = {
    "path": "file_path filepath file filename file_name target_file dir directory dir_path folder",
    "content": "text contents file_content file_text body data",
    "old_text": "old_string old_str old old_content search find",
    "new_text": "new_string new_str new new_content replace replacement",
    "command": "cmd shell_command script",
    "cwd": "workdir working_dir working_directory directory dir",
    "query": "pattern q search search_query search_term keyword question text",
    "keyword": "query q search question keywords",
    "pattern": "query regex",
    "file_glob": "glob include file_pattern",
    "line_start": "start_line from_line offset line",
    "line_count": "num_lines max_lines limit lines",
    "max_results": "limit num_results count",
    "limit": "max_results",
    "timeout": "timeout_seconds",
    "timeout_seconds": "timeout",
    "background": "run_in_background",
    "timezone": "tz time_zone",
    "url": "uri link",
    "src": "source source_path from",
    "dst": "destination dest destination_path to",
    "source_path": "path file_path source",
    "patch": "diff",
    "arguments": "args params parameters",
    "name": "tool tool_name symbol",
    "edit_id": "id",
    "job_id": "id job",
}
_NEVER_WORDS = ("file_glob", "timezone", "edit_id", "job_id")
# pydantic's lax mode reads "5" as a number and "true" as a boolean. The other repairs run before it.
_PARSERS = {
    "string": parser(str, "a string"),
    "integer": parser(int, "a whole number"),
    "number": parser(int | float, "a number"),
    "boolean": parser(bool, "true or false"),
    "array": parser(list, "a list"),
    "object": parser(dict, "an object"),
}


def prepare(tool: Tool, arguments: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Return the handler's keyword arguments and notes for the model. A ToolError lists every problem."""
    named, unknown = _by_parameter(tool, arguments)
    # A tool that changes things could do harm if it ran without an argument that it was given.
    problems, notes = ([], unknown) if tool.read_only else (unknown, [])
    ready = {}
    if tool.accepted.get("content", {}).get("type") == "string":
        named = meant.with_json_as_text(named)
    for name, given in named.items():
        try:
            if (value := _value(tool, name, given)) is not None:
                ready[name] = value
        except ValueError as error:
            unit = " (in seconds)" if meant.is_in_seconds(name) else ""
            problems.append(f"'{name}'{unit} must be {error}, not {printable(shorten(compact_json(given)))}.")
    problems += [f"'{name}' is required." for name in tool.required if named.get(name) is None]
    if problems:
        raise ToolError(" ".join([f"{tool.name} did not run.", *problems, *notes, f"Use {signature(tool)}."]))
    return ready, [f"Ignored: {note}" for note in notes]


def signature(tool: Tool) -> str:
    parameters = (name if name in tool.required else f"{name}?" for name in tool.properties)
    return f"{tool.name}({', '.join(parameters)})"


def _by_parameter(tool: Tool, arguments: Mapping[str, Any]) -> tuple[Mapping[str, Any], list[str]]:
    """Return the arguments under their parameters' names, and a sentence on each that fits none."""
    properties = tool.accepted
    if tool.schema.get("additionalProperties"):
        return arguments, []
    named = {name: value for name, value in arguments.items() if name in properties}
    unknown: list[str] = []
    for name, value in arguments.items():
        if name in properties or value is None:
            continue
        target = _synonym(name, properties)
        if target is not None and named.get(target) in (None, value):
            named[target] = value
        elif target is not None:
            unknown.append(f"'{name}' and '{target}' name the same argument, with different values.")
        elif len(unknown) < 5:
            unknown.append(f"Unknown argument '{shorten(name, 40)}'.{did_you_mean(name, properties, 0.4)}")
    return named, unknown


def _synonym(name: str, properties: Mapping[str, Any]) -> str | None:
    plain = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[- ]", "_", name[:64].strip()).lower()
    if plain in properties:
        return plain
    return next((p for p in properties if plain in _SYNONYMS.get(p, "").split()), None)


def _value(tool: Tool, name: str, given: Any) -> Any:
    """Return the validated argument, or None for the default. A ValueError says what is wanted instead."""
    rule = tool.accepted.get(name, {})
    optional, exact = name not in tool.required, name in tool.entry.get("exact", ())
    if given is None:
        # For a destructive tool, leaving it out may mean "everything", and a null must not pass for that.
        return "" if optional and exact and rule.get("type") == "string" and tool.destructive else None
    # Some models fill in a blank or 0 for each argument that they do not care about.
    may_be_blank = optional and not exact
    if may_be_blank and given in ("", []):
        return None
    if may_be_blank and meant.is_placeholder(given) and not _could_be_meant(name, rule, given):
        return None
    low, high = tool.bounds(name)
    if meant.is_in_seconds(name) and rule.get("type") in ("number", "integer") and not exact:
        given = meant.as_seconds(given, high)
    value = _typed(rule, given, exact=exact)
    if type(value) not in (int, float) or (low is None and high is None):
        return value
    if may_be_blank and value == 0 and low is not None and low > 0:
        return None
    return _within(low, high)(value)


def _could_be_meant(name: str, rule: Mapping[str, Any], word: str) -> bool:
    """True if a word such as "none" could be a real value of this parameter, as it could of a search."""
    if "enum" in rule:
        return _folded(word) in map(_folded, rule["enum"])
    return rule.get("type") in ("string", "array", None) and name not in _NEVER_WORDS


@cache
def _within(low: float | None, high: float | None) -> Parser:
    ends = [f"{words} {end}" for words, end in (("at least", low), ("at most", high)) if end is not None]
    return parser(Annotated[int | float, Field(ge=low, le=high)], " and ".join(ends))


def _typed(rule: Mapping[str, Any], value: Any, *, exact: bool) -> Any:
    """Return the value as its rule's type. If `exact`, no value is converted from another type."""
    kind = str(rule.get("type"))
    if parse := _PARSERS.get(kind):
        value = parse(value if exact else _repaired(kind, value), strict=exact)
    _check_representable(kind, value)
    if "enum" in rule and value not in rule["enum"]:
        return _option_like(value, rule["enum"])
    if isinstance(value, list) and isinstance(rule.get("items"), dict):
        try:
            return [_typed(rule["items"], item, exact=exact) for item in value]
        except ValueError as error:
            raise ValueError(f"a list in which each item is {error}") from None
    return value


def _repaired(kind: str, value: Any) -> Any:
    """Return what was evidently meant as a value of that JSON type. pydantic then judges the result."""
    match kind, value:
        case "string" | "integer" | "number" | "array", bool():
            # Python counts true as the number 1. No type accepts None.
            return None
        case "string", int() | float() if value % 1 == 0:
            # Some clients send every number as a float. 1.10 would lose a digit, so only whole ones pass.
            return str(int(value))
        case "integer" | "number" | "boolean", str():
            return value.strip()
        case "object", str():
            return _decoded(value)
        case "array", str() if isinstance(decoded := _decoded(value), list):
            return decoded
        case "array", str() | int() | float():
            return [value]
    return value


def _decoded(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _check_representable(kind: str, value: Any) -> None:
    """Refuse what Python's JSON parser can produce, but UTF-8 JSON or a client's float cannot hold."""
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("a finite number")
    if kind == "integer" and abs(value) > 2**53:
        raise ValueError("a smaller number")
    if has_surrogate(compact_json(value) if isinstance(value, list | dict) else str(value)):
        raise ValueError("valid Unicode, without a lone surrogate (\\ud800 to \\udfff)")


def _option_like(value: object, options: Sequence[object]) -> object:
    """Return the one option that differs from the value only in case and separators."""
    alike = [option for option in options if _folded(option) == _folded(value)]
    if len(alike) != 1:
        raise ValueError("one of " + ", ".join(map(str, options)))
    return alike[0]


def _folded(option: object) -> str:
    return re.sub(r"[\s_-]+", "-", str(option).strip().lower())
