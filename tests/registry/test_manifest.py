"""Rules that hold for every built-in tool."""

import inspect
import json
import runpy
from functools import cache

import pytest

from handyman.text.clip import compact_json
from tests.harness import ROOT

TOOLS = json.loads((ROOT / "tools.json").read_text())["tools"]
# What local runtimes reject or mangle.
FORBIDDEN = {"$ref", "anyOf", "oneOf", "allOf", "pattern", "format", "maxLength", "maxItems"}
ANNOTATIONS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
ANNOTATIONS |= {"array": "list|Sequence", "object": "dict|Mapping"}

each_tool = pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool["name"])


@cache
def module(name):
    return runpy.run_path(str(ROOT / "tools" / f"{name}.py"))


def cost(tool):
    return len(compact_json({key: tool[key] for key in ("name", "description", "inputSchema")}))


@each_tool
def test_the_schema_is_one_that_local_runtimes_accept(tool):
    schema = tool["inputSchema"]
    assert schema["type"] == "object"
    assert set(schema) <= {"type", "properties", "required"}
    assert "outputSchema" not in tool
    for rule in schema["properties"].values():
        assert rule["type"] in ANNOTATIONS
        assert not FORBIDDEN & {*rule, *rule.get("items", ())}
    required = schema.get("required", [])
    assert list(schema["properties"])[: len(required)] == required
    assert {*tool.get("bounds", ()), *tool.get("exact", ())} <= {
        *schema["properties"],
        *tool.get("unlisted", ()),
    }
    assert tool.get("starts_jobs", False) == ("background" in schema["properties"])


@each_tool
def test_the_annotations_are_explicit(tool):
    hints = tool["annotations"]
    assert set(hints) == {"readOnlyHint", "destructiveHint", "openWorldHint"}
    assert not (hints["readOnlyHint"] and hints["destructiveHint"])
    assert hints["destructiveHint"] or not tool["name"].startswith(("delete", "remove", "clear", "reset"))


@each_tool
def test_the_entry_and_its_handler_agree(tool):
    parameters = dict(inspect.signature(module(tool["module"])[tool["name"]]).parameters)
    parameters.pop("ctx", None)
    schema = tool["inputSchema"]
    accepted = schema["properties"] | tool.get("unlisted", {})
    assert set(parameters) == set(accepted)
    assert {name for name, p in parameters.items() if p.default is p.empty} == set(schema.get("required", ()))
    for name, rule in accepted.items():
        assert any(kind in str(parameters[name].annotation) for kind in ANNOTATIONS[rule["type"]].split("|"))


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "tools").glob("*.py")))
def test_every_public_function_of_a_module_is_a_tool(name):
    own = {
        key
        for key, value in module(name).items()
        if inspect.isfunction(value) and value.__module__ == "<run_path>" and not key.startswith("_")
    }
    assert own == {tool["name"] for tool in TOOLS if tool["module"] == name}


def test_a_tool_costs_at_most_380_characters_on_average():
    assert sum(map(cost, TOOLS)) / len(TOOLS) <= 380


def test_the_core_profile_lists_in_5000_characters(site):
    assert len(compact_json(list(site.stdio("--tools", "core").tools().values()))) <= 5000


def test_the_small_profile_lists_in_4800_characters(site):
    assert len(compact_json(list(site.stdio("--tools", "small").tools().values()))) <= 4800
