"""Reading and checking a `tools.json`. docs/toolboxes.md describes the format."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from handyman.errors import ConfigError, ToolError
from handyman.settings.envfile import read_config_text
from handyman.text.jsonfile import STRICT, parse

CHILDREN = "children"
"""The toolset of every child server's tools."""

_TOOL_NAME = re.compile(r"[A-Za-z0-9_.-]{1,128}")
# What a tool that does not say is assumed to do: the protocol's cautious defaults.
_ANNOTATIONS = {"readOnlyHint": False, "destructiveHint": True, "openWorldHint": True}
_HINT_TYPES = dict.fromkeys(_ANNOTATIONS, bool)
_KEY_TYPES: dict[str, type] = {
    "description": str,
    "inputSchema": dict,
    "annotations": dict,
    "toolset": str,
    "module": str,
    "bounds": dict,
    "exact": list,
    "own_cap": bool,
    "requires": str,
    "starts_jobs": bool,
    "keywords": list,
    "like": str,
    "phases": list,
    "example": dict,
}
_JSON_NAMES = {str: "a string", dict: "an object", list: "a list", bool: "true or false"}


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: dict[str, Any]
    annotations: dict[str, Any]
    toolset: str
    entry: Mapping[str, Any] = field(repr=False)
    """The manifest's entry as written, with its optional keys."""

    @property
    def properties(self) -> dict[str, Any]:
        properties: dict[str, Any] = self.schema["properties"]
        return properties

    @property
    def read_only(self) -> bool:
        return bool(self.annotations["readOnlyHint"])

    @property
    def destructive(self) -> bool:
        return not self.read_only and bool(self.annotations["destructiveHint"])


@dataclass(frozen=True)
class Profile:
    members: tuple[str, ...]
    """Names of tools, toolsets and other profiles."""
    max_result_chars: int | None = None


@dataclass(frozen=True)
class Manifest:
    tools: tuple[Tool, ...]
    profiles: Mapping[str, Profile]
    prefix: str = ""
    """For a child server, what the names of its tools start with. It is known before they are."""


def read_manifest(path: Path) -> Manifest:
    try:
        document = parse(path, read_config_text(path), STRICT)
        if not isinstance(document, dict) or not isinstance(document.get("tools"), list):
            raise ValueError('expected an object with a "tools" list')
        tools = tuple(parse_tool(entry, path.parent.name) for entry in document["tools"])
        for tool in tools:
            if not tool.entry.get("module", "").isidentifier():
                raise ValueError(f"tool '{tool.name}': \"module\" must name a file in tools/, without .py")
        return Manifest(tools, _profiles(document.get("profiles", {})))
    except ToolError as error:
        raise ConfigError(str(error)) from None
    except ValueError as error:
        raise ConfigError(f"{path}: {error}.") from None


def parse_tool(entry: object, default_toolset: str) -> Tool:
    """Raises ValueError, naming the tool and the key."""
    name = entry.get("name") if isinstance(entry, dict) else None
    if not isinstance(entry, dict) or not isinstance(name, str) or not _TOOL_NAME.fullmatch(name):
        raise ValueError(f'each tool needs a "name" of letters, digits, "_", "." and "-", not {name!r}')
    try:
        _check_types(entry, _KEY_TYPES)
        schema, annotations = _schema(entry), _annotations(entry)
    except ValueError as error:
        raise ValueError(f"tool '{name}': {error}") from None
    toolset = entry.get("toolset", default_toolset)
    return Tool(name, entry.get("description") or name, schema, annotations, toolset, entry)


def _check_types(members: Mapping[str, Any], types: Mapping[str, type]) -> None:
    for key, kind in types.items():
        if key in members and not isinstance(members[key], kind):
            raise ValueError(f'"{key}" must be {_JSON_NAMES[kind]}')


def _schema(entry: Mapping[str, Any]) -> dict[str, Any]:
    # One schema without "type": "object" empties the whole list in some clients.
    schema = {"type": "object", "properties": {}, **entry.get("inputSchema", {})}
    properties = schema["properties"]
    if schema["type"] != "object" or not isinstance(properties, dict):
        raise ValueError('"inputSchema" must be of type object, with "properties"')
    if not all(isinstance(rule, dict) for rule in properties.values()):
        raise ValueError("each property must be an object")
    required = schema.get("required", [])
    if not isinstance(required, list) or any(not isinstance(n, str) or n not in properties for n in required):
        raise ValueError('"required" must list names from "properties"')
    for parameter, rule in properties.items():
        if not _is_usable(rule, entry.get("bounds", {}).get(parameter)):
            raise ValueError(f"'{parameter}' needs two numbers for bounds, and a list for enum")
    return schema


def _is_usable(rule: dict[str, Any], bounds: object) -> bool:
    ends = [rule.get("minimum"), rule.get("maximum")] if bounds is None else bounds
    numeric = (
        isinstance(ends, list) and len(ends) == 2 and all(isinstance(e, int | float | None) for e in ends)
    )
    return numeric and isinstance(rule.get("enum", []), list)


def _annotations(entry: Mapping[str, Any]) -> dict[str, Any]:
    annotations = {**_ANNOTATIONS, **entry.get("annotations", {})}
    # The text "false" would count as true, and so let a tool that writes into a read-only server.
    _check_types(annotations, _HINT_TYPES)
    if annotations["readOnlyHint"]:
        annotations["destructiveHint"] = False
    return annotations


def _profiles(section: object) -> dict[str, Profile]:
    if not isinstance(section, dict):
        raise ValueError('"profiles" must be an object')
    return {name: _profile(name, body) for name, body in section.items()}


def _profile(name: str, body: object) -> Profile:
    if not isinstance(body, dict) or not isinstance(body.get("tools"), list):
        raise ValueError(f"profile '{name}' must be an object with a \"tools\" list")
    cap = str(body.get("max_result_chars") or 0).removesuffix(".0")
    if not cap.isdecimal():
        raise ValueError(f"profile '{name}': \"max_result_chars\" must be a number of characters")
    return Profile(tuple(map(str, body["tools"])), int(cap) or None)
