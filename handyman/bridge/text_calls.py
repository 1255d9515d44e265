"""Finds the calls that a model wrote as text, when its server did not recognise them.

Invariants: an unfinished call is never completed, since half a file would be written as if it were whole.
Text without a marker counts as a call only if it names a known tool and ends the reply.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from handyman import limits
from handyman.features.llm.literals import decoded, python_calls
from handyman.features.llm.messages import ToolCall

MARKERS = ("<tool_call>", "<function_call>", "<function=", "[TOOL_CALLS]", "<|python_tag|>", "<|tool_call|>")
# A marker in backticks is being quoted, and starts no call.
_MARKER_OR_OBJECT = re.compile(rf"(?<!`)(?:{'|'.join(map(re.escape, MARKERS))})" + r"""|\{\s*["']""")
_CLOSING = re.compile(r"\s*</(?:tool_call|function_call|function)>")
_FUNCTION = re.compile(r"\s*<function=([\w.-]+)>(.*?)</function>", re.DOTALL)
_PARAMETER = re.compile(r"\s*<parameter=([\w.-]+)>\n?(.*?)\n?</parameter>", re.DOTALL)
_NAME_FIRST = re.compile(r"\s*([\w.-]+)\s*(?:\[ARGS\])?\s*(?=\{)")
_OPENING = re.compile(r"\s*(?:```\w*\s*)?(?=[\[{])")
_FENCE_END = re.compile(r"\s*```(?!\w)")
_UNMARKED = re.compile(r"^[ \t]*(?:```\w*\s*)?[\[{]", re.MULTILINE)
_BRACKET = re.compile(r""""(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|[\[\]{}]""", re.DOTALL)
_UNMARKED_TRIES = 50


class Recovered(NamedTuple):
    text: str
    """The text is what remains of the reply without its calls."""
    calls: tuple[ToolCall, ...] = ()
    garbled: bool = False
    """True if the reply has a call's marker, but no call can be parsed after it."""


def recover(text: str, is_tool: Callable[[str], object]) -> Recovered:
    if (calls := python_calls(text)) and all(is_tool(call.name) for call in calls):
        return Recovered("", tuple(calls))
    if _next_marker(text, 0):
        return _marked(text)
    return _unmarked(text, is_tool) or Recovered(text)


def _next_marker(text: str, position: int) -> re.Match[str] | None:
    """Find the next marker. One inside an object, even an unfinished one, is data and is skipped."""
    while found := _MARKER_OR_OBJECT.search(text, position):
        if found[0] in MARKERS:
            return found
        position = _value_at(text, found.start())[1]
    return None


def _marked(text: str) -> Recovered:
    calls: list[ToolCall] = []
    prose, position = "", 0
    while marker := _next_marker(text, position):
        prose += text[position : marker.start()]
        found, position = _after_marker(text, marker.start() if marker[0] == "<function=" else marker.end())
        if not found:
            # The reply's other calls may depend on this one, so none of them is run.
            return Recovered(prose.strip(), garbled=True)
        calls += found
        if closing := _CLOSING.match(text, position):
            position = closing.end()
    return Recovered(re.sub(r"```\w*\s*```", "", prose + text[position:]).strip(), tuple(calls))


def _after_marker(text: str, start: int) -> tuple[list[ToolCall], int]:
    if function := _FUNCTION.match(text, start):
        return [ToolCall(function[1], _parameters(function[2]))], function.end()
    if named := _NAME_FIRST.match(text, start):
        arguments, end = _value_at(text, named.end())
        return [ToolCall(named[1], arguments)] if isinstance(arguments, dict) else [], end
    value, end = _value_at(text, start)
    return _as_calls(value), end


def _parameters(body: str) -> dict[str, str] | str:
    """Parse a body that consists of `<parameter>` tags.

    Any other body is returned as it is, because it is either JSON or ambiguous, as when a value holds a tag.
    """
    found, position = {}, 0
    while parameter := _PARAMETER.match(body, position):
        found[parameter[1]], position = parameter[2], parameter.end()
    return body if body[position:].strip() else found


def _unmarked(text: str, is_tool: Callable[[str], object]) -> Recovered | None:
    position = 0
    for _ in range(_UNMARKED_TRIES):
        if not (opening := _UNMARKED.search(text, position)):
            break
        calls: list[ToolCall] = []
        position = opening.start()
        while text[position:].strip():
            value, end = _value_at(text, position)
            found = _as_calls(value)
            if not found or not all(is_tool(call.name) for call in found):
                # Skip the whole value, since an object nested in other data is not a call.
                position = max(end, opening.end())
                break
            calls, position = calls + found, end
        else:
            return Recovered(text[: opening.start()].strip(), tuple(calls))
    return None


def _value_at(text: str, start: int) -> tuple[Any, int]:
    """Parse the object or list at `start`, which may be in a code fence. Return it and where it ends."""
    if not (opening := _OPENING.match(text, start)):
        return None, start
    depth = 0
    for token in _BRACKET.finditer(text, opening.end()):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if depth == 0:
            fence = _FENCE_END.match(text, token.end()) if "```" in opening[0] else None
            return decoded(text[opening.end() : token.end()]), (fence or token).end()
        if depth > limits.JSON_DEPTH:
            break
    return None, len(text)


def _as_calls(value: Any) -> list[ToolCall]:
    """Return the calls that a parsed value holds, or none at all if any item of it is not a call."""
    calls = []
    for item in value if isinstance(value, list) else [value]:
        if not isinstance(item, dict):
            return []
        call = dict(item["function"] if isinstance(item.get("function"), dict) else item)
        name = next((call.pop(key) for key in ("name", "tool", "tool_name", "function") if key in call), None)
        keys = [key for key in ("arguments", "parameters", "args", "input") if key in call]
        # An object with a description is a tool's definition, and one with only unknown keys is other data.
        if not isinstance(name, str) or "description" in call or (call and not keys):
            return []
        calls.append(ToolCall(name, call[keys[0]] if keys else {}))
    return calls
