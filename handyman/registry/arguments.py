"""Checks a call's arguments against the manifest, and repairs the slips of small models.

Invariants: a string meant for a string parameter passes untouched. A guess is never acted on: a name is
either a known synonym or it is reported. A parameter listed under the tool's `exact` is not repaired.
"""

import json
import math
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from handyman.errors import ToolError
from handyman.registry.manifest import Tool
from handyman.text.clip import compact_json
from handyman.text.encoding import has_surrogate, printable
from handyman.text.wording import did_you_mean, shorten

# Names that models learnt from other servers. Each may stand for the first listed that the tool has.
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
_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}
_EXPECTED = {
    "string": "a string",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
}
# Beyond this, neither SQLite nor a client's float holds an integer exactly.
_LARGEST_INTEGER = 2**53


def prepare(tool: Tool, arguments: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The handler's keyword arguments, and notes for the model. Raises ToolError with every problem."""
    named, unknown = _place(tool, arguments)
    # Running a mutating tool without an argument that it was given could do something else than was meant.
    problems, notes = ([], unknown) if tool.read_only else (unknown, [])
    required = tool.schema.get("required", ())
    ready = {}
    for name, given in named.items():
        try:
            value = _value(tool, name, given, name in required)
        except ValueError as error:
            problems.append(f"'{name}' must be {error}, not {printable(shorten(compact_json(given)))}.")
        else:
            if value is not None:
                ready[name] = value
    problems += [f"'{name}' is required." for name in required if named.get(name) is None]
    if problems:
        raise ToolError(" ".join([f"{tool.name} did not run.", *problems, *notes, f"Use {signature(tool)}."]))
    return ready, [f"Ignored: {note}" for note in notes]


def signature(tool: Tool) -> str:
    required = tool.schema.get("required", ())
    return f"{tool.name}({', '.join(name + ('' if name in required else '?') for name in tool.properties)})"


def _place(tool: Tool, arguments: Mapping[str, Any]) -> tuple[Mapping[str, Any], list[str]]:
    """The arguments under their parameters' names, and a sentence for each that has no place."""
    properties = tool.properties
    if arguments.keys() <= properties.keys() or tool.schema.get("additionalProperties"):
        return arguments, []
    named = {name: value for name, value in arguments.items() if name in properties}
    unknown: list[str] = []
    for name, value in arguments.items():
        if name in properties or value is None:
            continue
        meant = _synonym(name, properties)
        if meant is not None and named.get(meant) in (None, value):
            named[meant] = value
        elif meant is not None:
            unknown.append(f"'{name}' and '{meant}' name the same argument, with different values.")
        elif len(unknown) < 5:
            unknown.append(f"Unknown argument '{shorten(name, 40)}'.{did_you_mean(name, properties, 0.4)}")
    return named, unknown


def _synonym(name: str, properties: Mapping[str, Any]) -> str | None:
    plain = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[- ]", "_", name[:64].strip()).lower()
    if plain in properties:
        return plain
    return next((p for p in properties if plain in _SYNONYMS.get(p, "").split()), None)


def _value(tool: Tool, name: str, given: Any, required: bool) -> Any:
    """None stands for the default. Raises ValueError with what was expected."""
    rule = tool.properties.get(name, {})
    exact = name in tool.entry.get("exact", ())
    if given is None:
        # For a destructive tool, leaving it out may mean "everything", and a null must not pass for that.
        return "" if exact and tool.destructive and not required and rule.get("type") == "string" else None
    optional = not required and not exact
    if optional and given in ("", []):
        return None
    value = _typed(rule, given, repair=not exact)
    low, high = tool.entry.get("bounds", {}).get(name) or (rule.get("minimum"), rule.get("maximum"))
    if type(value) in (int, float) and (low is not None or high is not None):
        if optional and value == 0 and low is not None and low > 0:
            return None
        _check_bounds(value, low, high)
    return value


def _check_bounds(value: float, low: float | None, high: float | None) -> None:
    if (low is not None and value < low) or (high is not None and value > high):
        limits = [f"at least {low}"] * (low is not None) + [f"at most {high}"] * (high is not None)
        raise ValueError(" and ".join(limits))


def _typed(rule: Mapping[str, Any], value: Any, *, repair: bool) -> Any:
    kind = rule.get("type")
    if isinstance(kind, str) and kind in _TYPES and type(value) not in _TYPES[kind]:
        value = _converted(kind, value) if repair else None
        if value is None:
            raise ValueError(_EXPECTED[kind])
    _check_representable(value, kind)
    if "enum" in rule and value not in rule["enum"]:
        folded = [option for option in rule["enum"] if _folded(option) == _folded(value)]
        if len(folded) != 1:
            raise ValueError("one of " + ", ".join(map(str, rule["enum"])))
        return folded[0]
    if isinstance(value, list) and isinstance(rule.get("items"), dict):
        try:
            return [_typed(rule["items"], item, repair=repair) for item in value]
        except ValueError as error:
            raise ValueError(f"a list in which each item is {error}") from None
    return value


def _check_representable(value: Any, kind: object) -> None:
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("a finite number")
    if kind == "integer" and abs(value) > _LARGEST_INTEGER:
        raise ValueError("a smaller number")
    if isinstance(value, str | list | dict) and has_surrogate(
        value if isinstance(value, str) else compact_json(value)
    ):
        raise ValueError("valid Unicode, without a lone surrogate (\\ud800 to \\udfff)")


def _folded(option: object) -> str:
    return re.sub(r"[\s_-]+", "-", str(option).strip().lower())


def _converted(kind: str, value: Any) -> Any:
    """`value` as a `kind`, or None when it is no such thing."""
    if isinstance(value, bool):
        return None
    if kind == "string":
        # Some clients send every number as a float. 1.10 would lose a digit, so only whole ones pass.
        whole = isinstance(value, int) or (isinstance(value, float) and value.is_integer())
        return str(int(value)) if whole else None
    if kind in ("array", "object"):
        decoded = _decoded(value)
        if type(decoded) in _TYPES[kind]:
            return decoded
        return [value] if kind == "array" and isinstance(value, str | int | float) else None
    try:
        return _validator(kind).validate_python(value.strip() if isinstance(value, str) else value)
    except ValueError:
        return None


def _decoded(value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) else None
    except (ValueError, RecursionError):
        return None


@cache
def _validator(kind: str) -> Any:
    # Well-formed calls never need it. This is pydantic's engine, without the slow import of its models.
    from pydantic_core import SchemaValidator, core_schema

    whole = core_schema.int_schema()
    number = core_schema.union_schema([whole, core_schema.float_schema()])
    return SchemaValidator({"integer": whole, "number": number, "boolean": core_schema.bool_schema()}[kind])
