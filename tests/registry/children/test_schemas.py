import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handyman.registry.children.connection import MessageReader
from handyman.registry.portable_schema import portable_schema
from tests.registry.children.servers import configured, scripted

STRING, INTEGER = {"type": "string"}, {"type": "integer"}
KINDS = ["string", "number", "boolean", "object", "array"]
ANYTHING = {"anyOf": [{"type": kind} for kind in KINDS]}
SAFE = {"type", "description", "default", "enum", "minimum", "maximum", "items"}
SAFE |= {"properties", "required", "additionalProperties"}


def assert_portable(rule):
    if "anyOf" in rule:
        assert rule.keys() <= {"anyOf", "description", "default"}
    else:
        assert rule.keys() <= SAFE
        assert rule["type"] in [*KINDS, "integer"]
    assert rule.get("enum") != []
    assert isinstance(rule.get("description", ""), str)
    assert set(rule.get("required", ())) <= set(rule.get("properties", ()))
    for inner in [
        *rule.get("properties", {}).values(),
        *rule.get("anyOf", ()),
        *filter(None, [rule.get("items")]),
    ]:
        assert_portable(inner)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ({**STRING, "pattern": r"\d+", "format": "uri", "maxLength": 99999}, STRING),
        ({"type": ["string", "null"], "default": None}, STRING),
        ({"anyOf": [INTEGER, {"type": "null"}], "description": "d"}, {**INTEGER, "description": "d"}),
        ({"oneOf": [STRING, INTEGER]}, {"anyOf": [STRING, INTEGER]}),
        ({"anyOf": [{"const": "a"}, {"const": "b"}]}, {**STRING, "enum": ["a", "b"]}),
        ({"allOf": [{"$ref": "#/$defs/a~1b"}], "default": 3}, {**INTEGER, "default": 3}),
        ({**INTEGER, "minimum": 1, "maximum": 2**53 - 1}, {**INTEGER, "minimum": 1}),
        (
            {"type": "object", "additionalProperties": STRING},
            {"type": "object", "additionalProperties": True},
        ),
        ({"type": "array", "items": [STRING, INTEGER], "maxItems": 5000}, {"type": "array"}),
        ({"$ref": "#"}, {"type": "object"}),
        ({"$ref": "other.json#/a"}, ANYTHING),
        (True, ANYTHING),
    ],
)
def test_a_property_keeps_its_meaning_in_safe_words(rule, expected):
    schema = {"type": "object", "properties": {"pattern": rule}, "$defs": {"a/b": INTEGER}}
    assert portable_schema(schema) == {"type": "object", "properties": {"pattern": expected}}


def test_a_union_at_the_top_becomes_one_object():
    options = [
        {"properties": {"kind": {"const": kind}, kind: INTEGER}, "required": ["kind", kind]} for kind in "ab"
    ]
    properties = {"kind": {**STRING, "enum": ["a", "b"]}, "a": INTEGER, "b": INTEGER}
    assert portable_schema({"oneOf": options}) == {
        "type": "object",
        "properties": properties,
        "required": ["kind"],
    }


def test_references_cannot_multiply_without_bound():
    levels = {
        str(n): {"properties": {f"p{k}": {"$ref": f"#/$defs/{n + 1}"} for k in range(8)}} for n in range(30)
    }
    assert len(json.dumps(portable_schema({"$ref": "#/$defs/0", "$defs": levels}))) < 100_000


KEYS = st.sampled_from(sorted(SAFE | {"$ref", "anyOf", "oneOf", "allOf", "const", "pattern", "a"}))
LEAVES = st.sampled_from(
    [*KINDS, "integer", "null", "a", "#", "#/a", "#/properties/a", None, True, False, 1, 2.5]
)
ANY_JSON = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=5)
)


@settings(max_examples=300)
@given(ANY_JSON)
def test_any_json_becomes_a_portable_schema(value):
    for schema in (value, {"properties": {"a": value}, "a": value}):
        portable = portable_schema(schema)
        assert portable["type"] == "object"
        assert_portable(portable)


@given(st.lists(st.tuples(st.text(), st.text()), max_size=5), st.integers(1, 50))
def test_messages_are_found_behind_any_noise_and_across_any_chunks(pairs, step):
    messages = [{"jsonrpc": "2.0", "id": n, "result": {"id": text}} for n, (_, text) in enumerate(pairs)]
    lines = (
        noise + json.dumps(m, ensure_ascii=False) + "\n"
        for (noise, _), m in zip(pairs, messages, strict=True)
    )
    stream, reader = "".join(lines).encode(), MessageReader()
    assert [m for at in range(0, len(stream), step) for m in reader.feed(stream[at : at + step])] == messages


def test_malformed_tools_do_not_spoil_the_list(site):
    odd = [
        {"name": "bare", "description": None, "annotations": [], "outputSchema": {"type": "object"}},
        {"name": "a b", "inputSchema": {"type": "string", "required": ["x"]}},
        {"name": "a/b", "inputSchema": [], "description": "half \ud800"},
        *({"name": "bare"}, {"name": 5}, "text", None),
    ]
    (site.out / "tools.json").write_text(json.dumps(odd))
    parent = site.stdio(*configured(site, kid=scripted()), "--tools", "kid")
    assert json.loads(parent.ok("kid__a_b_3")) == ["a/b", {}]
    tools = parent.tools()
    assert list(tools) == ["kid__bare", "kid__a_b", "kid__a_b_3"]
    for tool in tools.values():
        assert tool.keys() == {"name", "description", "inputSchema", "annotations"}
        assert tool["annotations"] == {"readOnlyHint": False, "destructiveHint": True, "openWorldHint": True}
        assert_portable(tool["inputSchema"])
