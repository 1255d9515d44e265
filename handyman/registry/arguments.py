"""Checks a call's arguments against the manifest, and repairs the slips of small models.

Invariants: a string meant for a string parameter passes untouched. A guess is never acted on: a name is
either a known synonym or it is reported. A parameter listed under the tool's `exact` is not repaired.
"""

import re
from collections.abc import Mapping
from typing import Any

from handyman.errors import ToolError
from handyman.registry.manifest import Tool
from handyman.registry.parameter_types import parameter_validator
from handyman.settings.validation import MismatchError
from handyman.text.clip import compact_json
from handyman.text.encoding import printable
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
_validate_undeclared = parameter_validator({})


def prepare(tool: Tool, arguments: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Return the handler's keyword arguments and notes for the model. A ToolError lists every problem."""
    named, unknown = _by_parameter(tool, arguments)
    # A tool that changes things could do harm if it ran without an argument that it was given.
    problems, notes = ([], unknown) if tool.read_only else (unknown, [])
    ready = {}
    for name, given in named.items():
        try:
            if (value := _value(tool, name, given)) is not None:
                ready[name] = value
        except MismatchError as error:
            nesting = "".join("a list in which each item is " for _ in error.path)
            shown = printable(shorten(compact_json(given)))
            problems.append(f"'{name}' must be {nesting}{error}, not {shown}.")
    problems += [f"'{name}' is required." for name in tool.required if named.get(name) is None]
    if problems:
        raise ToolError(" ".join([f"{tool.name} did not run.", *problems, *notes, f"Use {signature(tool)}."]))
    return ready, [f"Ignored: {note}" for note in notes]


def signature(tool: Tool) -> str:
    parameters = (name if name in tool.required else f"{name}?" for name in tool.properties)
    return f"{tool.name}({', '.join(parameters)})"


def _by_parameter(tool: Tool, arguments: Mapping[str, Any]) -> tuple[Mapping[str, Any], list[str]]:
    """Return the arguments under their parameters' names, and a sentence on each that fits none."""
    properties = tool.properties
    if tool.schema.get("additionalProperties"):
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


def _value(tool: Tool, name: str, given: Any) -> Any:
    """Return the validated argument, or None if the handler's default is meant."""
    optional, exact = name not in tool.required, name in tool.entry.get("exact", ())
    if given is None:
        # For a destructive tool, leaving it out may mean "everything", and a null must not pass for that.
        is_text = tool.properties.get(name, {}).get("type") == "string"
        return "" if optional and exact and is_text and tool.destructive else None
    if optional and not exact and given in ("", []):
        return None
    return tool.validators.get(name, _validate_undeclared)(given)
