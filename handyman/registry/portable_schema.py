"""Rewrites a child's input schema into one that every client and local runtime accepts.

One odd schema can empty a client's whole list, or make llama.cpp's grammar builder reject each request.
So only keywords known to be safe are kept. What is left out only narrowed a value, and the child still
checks that itself.
"""

from typing import Any
from urllib.parse import unquote

from handyman.text.clip import compact_json

Schema = dict[str, Any]

_KINDS = {str: "string", bool: "boolean", int: "integer", float: "number", dict: "object", list: "array"}
_ANYTHING = ("string", "number", "boolean", "object", "array")
_DEPTH = 12
# References and unions can multiply a small schema without bound.
_RULES = 800
_LARGEST_BOUND = 2**31 - 1


def portable_schema(schema: object) -> Schema:
    root = schema if isinstance(schema, dict) else {}
    rewritten = _Rewriter(root).rule({**root, "type": "object"}, ("#",), 0)
    # Some runtimes refuse a union at the top, so there its members are joined.
    options = [option for option in rewritten.get("anyOf", [rewritten]) if option.get("type") == "object"]
    properties = {name: rule for option in options for name, rule in option.get("properties", {}).items()}
    for name in properties if len(options) > 1 else ():
        properties[name] = _union([o["properties"][name] for o in options if name in o.get("properties", {})])
    required = [name for name in properties if all(name in option.get("required", ()) for option in options)]
    joined: Schema = {"type": "object", "properties": properties}
    if required:
        joined["required"] = required
    if any(option.get("additionalProperties") for option in options):
        joined["additionalProperties"] = True
    return joined


class _Rewriter:
    def __init__(self, root: Schema) -> None:
        self._root = root
        self._rules_left = _RULES

    def rule(self, given: object, inside: tuple[str, ...], depth: int) -> Schema:
        """Return a rule's portable form. `inside` holds the open references, to detect cycles."""
        rule, inside = self._flattened(given, inside, depth)
        depth = depth if self._rules_left > 0 else _DEPTH
        kinds, options = rule.get("type"), _list(rule.get("anyOf")) or _list(rule.get("oneOf"))
        notes = {key: rule[key] for key in ("description", "default") if _is_note(key, rule.get(key))}
        shared = {key: value for key, value in rule.items() if key not in ("anyOf", "oneOf", *notes)}
        if options and depth < _DEPTH:
            flattened = [self._flattened(option, inside, depth) for option in options]
            members = [
                self.rule(_merged(shared, option), path, depth + 1)
                for option, path in flattened
                if option.get("type") != "null"
            ]
        else:
            members = [self._typed(kind, rule, inside, depth) for kind in _kinds(kinds, rule)]
        return _union(members or [{"type": kind} for kind in _ANYTHING]) | notes

    def _flattened(
        self, given: object, inside: tuple[str, ...], depth: int
    ) -> tuple[Schema, tuple[str, ...]]:
        """Return the rule with its `$ref` and `allOf` merged in, and the references followed so far."""
        self._rules_left -= 1
        rule = dict(_dict(given))
        parts = list(_list(rule.pop("allOf", None)))
        if isinstance(reference := rule.pop("$ref", None), str):
            target = self._target(reference)
            if reference in inside or self._rules_left < 0:
                target = {"type": target.get("type")}
            parts, inside = [target, *parts], (*inside, reference)
        base: Schema = {}
        for part in parts if depth < _DEPTH else ():
            flat, inside = self._flattened(part, inside, depth + 1)
            base = _merged(base, flat)
        return _merged(base, rule), inside

    def _target(self, reference: str) -> Schema:
        """Return the rule that a reference points to. Another document is never fetched."""
        first, *steps = unquote(reference).split("/")
        node: Any = self._root if first == "#" else None
        for step in steps:
            members = (
                {str(at): item for at, item in enumerate(node)} if isinstance(node, list) else _dict(node)
            )
            node = members.get(step.replace("~1", "/").replace("~0", "~"))
        return _dict(node)

    def _typed(self, kind: str, rule: Schema, inside: tuple[str, ...], depth: int) -> Schema:
        typed: Schema = {"type": kind}
        fitting = {kind, "integer"} if kind == "number" else {kind}
        if kind not in ("object", "array") and (
            options := [option for option in _options(rule) if _KINDS.get(type(option)) in fitting]
        ):
            typed["enum"] = options
        elif kind in ("integer", "number"):
            typed |= _bounds(rule)
        elif kind == "array" and depth < _DEPTH and _dict(rule.get("items")) and "prefixItems" not in rule:
            typed["items"] = self.rule(rule["items"], inside, depth + 1)
        elif kind == "object" and depth < _DEPTH:
            typed |= self._members(rule, inside, depth + 1)
        return typed

    def _members(self, rule: Schema, inside: tuple[str, ...], depth: int) -> Schema:
        required = list(dict.fromkeys(name for name in _list(rule.get("required")) if isinstance(name, str)))
        given = _dict(rule.get("properties"))
        given = given | {name: True for name in required if name not in given}
        members = {
            "properties": {n: self.rule(r, inside, depth) for n, r in given.items() if r is not False},
            "required": [name for name in required if given[name] is not False],
            "additionalProperties": rule.get("additionalProperties", False) is not False
            or "patternProperties" in rule,
        }
        return {key: value for key, value in members.items() if value}


def _kinds(given: object, rule: Schema) -> list[str]:
    named = [kind for kind in (_list(given) or [given]) if kind in _KINDS.values()]
    shown = [_KINDS[type(option)] for option in _options(rule) if option is not None]
    implied = [kind for kind, keyword in (("object", "properties"), ("array", "items")) if keyword in rule]
    return list(dict.fromkeys(named or shown or implied))


def _options(rule: Schema) -> list[Any]:
    return [rule["const"]] if "const" in rule else _list(rule.get("enum"))


def _bounds(rule: Schema) -> Schema:
    bounds = {key: rule.get(key) for key in ("minimum", "maximum")}
    kept = {key: value for key, value in bounds.items() if type(value) is int and abs(value) < _LARGEST_BOUND}
    return kept if kept.get("minimum", -_LARGEST_BOUND) <= kept.get("maximum", _LARGEST_BOUND) else {}


def _is_note(key: str, value: object) -> bool:
    return isinstance(value, str) or (key == "default" and isinstance(value, int | float))


def _union(members: list[Schema]) -> Schema:
    flat = (option for member in members for option in member.get("anyOf", [member]))
    distinct = list({compact_json(option): option for option in flat}.values())
    if len(distinct) > 1 and all(o.keys() == {"type", "enum"} and o["type"] == "string" for o in distinct):
        return {"type": "string", "enum": list(dict.fromkeys(v for o in distinct for v in o["enum"]))}
    return distinct[0] if len(distinct) == 1 else {"anyOf": distinct}


def _merged(first: Schema, second: Schema) -> Schema:
    merged = first | second
    if "properties" in merged:
        merged["properties"] = _dict(first.get("properties")) | _dict(second.get("properties"))
    if "required" in merged:
        merged["required"] = _list(first.get("required")) + _list(second.get("required"))
    return merged


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _dict(value: object) -> Schema:
    return value if isinstance(value, dict) else {}
