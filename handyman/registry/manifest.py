"""Reading and checking a `tools.json`. docs/toolboxes.md describes the format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field

from handyman.registry.parameter_types import parameter_validator
from handyman.settings.envfile import json_config
from handyman.settings.validation import (
    Array,
    Boolean,
    MismatchError,
    Object,
    String,
    Validator,
    expecting,
    validator,
)
from handyman.settings.values import Digits

CHILDREN = "children"
"""The toolset of every child server's tools."""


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
    def required(self) -> list[str]:
        return list(self.schema.get("required", ()))

    @property
    def read_only(self) -> bool:
        return bool(self.annotations["readOnlyHint"])

    @property
    def destructive(self) -> bool:
        return not self.read_only and bool(self.annotations["destructiveHint"])

    def bounds(self, name: str) -> Sequence[Any]:
        """Return the parameter's lowest and highest value, with None for an open end."""
        rule, bounds = self.properties[name], self.entry.get("bounds", {}).get(name)
        return [rule.get("minimum"), rule.get("maximum")] if bounds is None else bounds

    @cached_property
    def validators(self) -> dict[str, Validator]:
        """Each parameter's validator. They are built at the tool's first call, to keep start-up short."""
        exact = self.entry.get("exact", ())
        return {
            name: parameter_validator(
                rule, self.bounds(name), exact=name in exact, required=name in self.required
            )
            for name, rule in self.properties.items()
        }


@dataclass(frozen=True)
class Profile:
    members: tuple[str, ...]
    """The names of its tools, its toolsets and the profiles that it includes."""
    max_result_chars: int | None = None


@dataclass(frozen=True)
class Manifest:
    tools: tuple[Tool, ...]
    profiles: Mapping[str, Profile]
    prefix: str = ""
    """What the names of a child server's tools start with. It is known before the child has started."""


_AN_OBJECT = expecting("an object")
_WITH_TOOLS = expecting('an object with a "tools" list')


class _Hints(BaseModel):
    """A tool's annotations, with the protocol's cautious defaults."""

    readOnlyHint: Boolean = False
    destructiveHint: Boolean = True
    openWorldHint: Boolean = True


class _Property(BaseModel):
    enum: Array = []


class _InputSchema(BaseModel):
    type: Annotated[Literal["object"], expecting('"object"')] = "object"
    properties: Annotated[dict[str, Annotated[_Property, _AN_OBJECT]], _AN_OBJECT] = {}
    required: Annotated[list[str], expecting("a list of names")] = []


class _Entry(BaseModel):
    name: Annotated[
        str,
        Field(pattern=r"^[A-Za-z0-9_.-]{1,128}$"),
        expecting('up to 128 letters, digits, "_", "." and "-"'),
    ]
    description: String = ""
    inputSchema: Annotated[_InputSchema, _AN_OBJECT] = _InputSchema()
    annotations: Annotated[_Hints, _AN_OBJECT] = _Hints()
    toolset: String = ""
    module: String = ""
    bounds: Object = {}
    exact: Array = []
    own_cap: Boolean = False
    requires: String = ""
    starts_jobs: Boolean = False
    keywords: Array = []
    like: String = ""
    phases: Array = []
    example: Object = {}


class _Profile(BaseModel):
    tools: list[Any]
    max_result_chars: Annotated[
        Digits,
        BeforeValidator(lambda cap: str(cap or 0).removesuffix(".0")),
        expecting("a number of characters"),
    ] = 0


class _Document(BaseModel):
    tools: list[Any]
    profiles: Annotated[dict[str, Annotated[_Profile, _WITH_TOOLS]], _AN_OBJECT] = {}


# In lax mode the text "false" would pass as an annotation. It would later count as true, and so let a tool
# that writes into a read-only server.
_validate_entry = validator(_Entry, expecting('an object with a "name"'), strict=True)
_validate_document = validator(_Document, _WITH_TOOLS, strict=True)
_validate_bounds = validator(
    list[int | float | bool | None], Field(min_length=2, max_length=2), expecting("two numbers"), strict=True
)


def read_manifest(path: Path) -> Manifest:
    with json_config(path) as given:
        document = _checked(_validate_document, given)
        tools = tuple(parse_tool(entry, path.parent.name) for entry in document.tools)
        for tool in tools:
            if not tool.entry.get("module", "").isidentifier():
                raise ValueError(f"tool '{tool.name}': \"module\" must name a file in tools/, without .py")
    profiles = {
        name: Profile(tuple(map(str, profile.tools)), profile.max_result_chars or None)
        for name, profile in document.profiles.items()
    }
    return Manifest(tools, profiles)


def parse_tool(entry: Any, default_toolset: str) -> Tool:
    """Return the tool that an entry describes. A ValueError names the tool and the key that is wrong."""
    subject = f"tool {entry['name']!r}" if isinstance(entry, dict) and "name" in entry else "each tool"
    checked = _checked(_validate_entry, entry, subject)
    # One schema without "type": "object" empties the whole list in some clients.
    schema = {"type": "object", "properties": {}, **entry.get("inputSchema", {})}
    annotations = checked.annotations.model_dump() | entry.get("annotations", {})
    if annotations["readOnlyHint"]:
        annotations["destructiveHint"] = False
    toolset = entry.get("toolset", default_toolset)
    tool = Tool(checked.name, checked.description or checked.name, schema, annotations, toolset, entry)
    if not tool.properties.keys() >= set(tool.required):
        raise ValueError(f'{subject}: "required" must list names from "properties"')
    for name in tool.properties:
        _checked(_validate_bounds, tool.bounds(name), f"{subject}: the bounds of '{name}'")
    return tool


def _checked(validate: Validator, value: object, subject: str = "") -> Any:
    """Return the validated value, or raise ValueError with a sentence that names the subject and the key."""
    try:
        return validate(value)
    except MismatchError as error:
        key = f'"{".".join(map(str, error.path))}"' if error.path else ""
        place = ": ".join(filter(None, [subject, key])) or "it"
        raise ValueError(f"{place} must be {error}") from None
