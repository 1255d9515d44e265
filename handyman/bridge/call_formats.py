"""The table of the ways in which model families write a call.

Invariant: a reader returns a call only if it is whole and has one reading. It never supplies a missing tag.
"""

import json
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from handyman import limits
from handyman.features.llm.literals import decoded, python_calls
from handyman.features.llm.messages import ToolCall, ToolSpec

Read = tuple[list[ToolCall], int]
"""The calls that were read, if any, and where they end."""

_NAME = r"\s*(?P<name>[\w.-]+)\s*"
_OPENING = re.compile(r"\s*(?:```\w*\s*)?(?=[\[{])")
_FENCE_END = re.compile(r"\s*```(?!\w)")
_BRACKET = re.compile(r""""(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|[\[\]{}]""", re.DOTALL)
_GEMMA_STRING = r'<\|"\|>(?P<raw>.*?)<\|"\|>|"(?:\\.|[^"\\])*"'


def value_at(text: str, start: int) -> tuple[Any, int]:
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


def as_calls(value: Any) -> list[ToolCall]:
    """Return the calls that a parsed value holds, or none at all if any item of it is not a call."""
    calls, items = [], value.get("tool_calls", [value]) if isinstance(value, dict) else value
    for item in items if isinstance(items, list) else [items]:
        if not isinstance(item, dict):
            return []
        call = dict(item["function"] if isinstance(item.get("function"), dict) else item)
        name = next((call.pop(key) for key in ("name", "tool", "tool_name", "function") if key in call), None)
        keys = [key for key in ("arguments", "parameters", "args", "input") if key in call]
        # An object with a description is a tool's definition, and one with only unknown keys is other data.
        if not isinstance(name, str) or "description" in call or (call and not keys):
            return []
        # Other keys after the arguments may be more of them, behind a brace that came too early.
        is_whole = not keys or [key for key in call if not key.endswith(("id", "type"))][-1] == keys[0]
        calls.append(ToolCall(name, (call[keys[0]] if keys else {}) if is_whole else [call]))
    return calls


def _json_calls(text: str, head: re.Match[str]) -> Read:
    value, end = value_at(text, head.end())
    return as_calls(value), end


def _json_arguments(text: str, head: re.Match[str]) -> Read:
    arguments, end = value_at(text, head.end())
    return [ToolCall(head["name"], arguments)] if isinstance(arguments, dict) else [], end


def _python(text: str, head: re.Match[str]) -> Read:
    return python_calls(head["code"].strip()) or as_calls(decoded(head["code"])), head.end()


def _gemma(text: str, head: re.Match[str]) -> Read:
    """Read an object whose keys are bare, and whose strings stand unescaped between two tokens."""

    def as_json(part: re.Match[str]) -> str:
        bare = part["key"] or part["raw"]
        return part[0] if bare is None else json.dumps(bare, ensure_ascii=False)

    arguments = decoded(re.sub(rf"(?s){_GEMMA_STRING}|\b(?P<key>\w[\w.-]*+)(?=\s*:)", as_json, head["body"]))
    return [ToolCall(head["name"], arguments)] if isinstance(arguments, dict) else [], head.end()


def _tagged(opening: str, rest: str, closing: str, text: str, head: re.Match[str]) -> Read:
    """Read arguments that each match `opening` and then `rest`, up to the call's `closing` tag."""
    pair, arguments, position = re.compile(rf"(?s)\s*{opening}{rest}"), dict[str, str](), head.end()
    while found := pair.match(text, position):
        # A value that holds the next argument's tag has lost its own closing one.
        if opening in found["value"] or found["key"] in arguments:
            return [], position
        arguments[found["key"]], position = found["value"], found.end()
    end = re.compile(rf"\s*{closing}").match(text, position)
    return ([ToolCall(head["name"], arguments)], end.end()) if end else ([], position)


class Format(NamedTuple):
    markers: tuple[str, ...]
    """A call starts with one of these."""
    head: str
    """This pattern follows the marker."""
    read: Callable[[str, re.Match[str]], Read]


_KEY = r"(?P<key>[\w.-]+)"
_VALUE = r"(?P<value>.*?)"
_DEEPSEEK = ("<｜tool▁calls▁begin｜>", "<｜tool▁call▁begin｜>")
_DSML = "｜DSML｜"

FORMATS = {
    "Qwen3, Granite, Llama, SmolLM": Format(
        ("<tool_call>", "<function_call>", "<|tool_call|>", "<|python_tag|>", "[TOOL_CALLS]"), "", _json_calls
    ),
    "SmolLM3, when it copies the tag of its tool list": Format(("<tools>",), "", _json_calls),
    "Qwen3-Coder": Format(
        ("<tool_call>", "<function="),
        rf"(?:\s*<function=|(?<==)){_NAME}>",
        partial(_tagged, "<parameter=", rf"{_KEY}>\n?{_VALUE}\n?</parameter>", "</function>"),
    ),
    "Llama's function tag": Format(
        ("<tool_call>", "<function="), rf"(?:\s*<function=|(?<==)){_NAME}>", _json_arguments
    ),
    "Mistral": Format(
        ("[TOOL_CALLS]", "<tool_call>", "<function_call>", "<|tool_call|>", "<|python_tag|>"),
        rf"{_NAME}(?:\[CALL_ID\]\w+)?(?:\[ARGS\])?",
        _json_arguments,
    ),
    "GLM": Format(
        ("<tool_call>",),
        _NAME,
        partial(_tagged, "<arg_key>", rf"{_KEY}</arg_key>\s*<arg_value>{_VALUE}</arg_value>", "</tool_call>"),
    ),
    "Gemma 3": Format(("```tool_code",), r"(?P<code>.*?)\n```", _python),
    "Gemma 4": Format(("<|tool_call>",), rf"\s*call:{_NAME}(?P<body>(?:{_GEMMA_STRING}|[^<])+)", _gemma),
    "DeepSeek R1 and V3.1": Format(
        _DEEPSEEK,
        rf"\s*+(?:{_DEEPSEEK[1]})?(?:function<｜tool▁sep｜>)?{_NAME}(?:<｜tool▁sep｜>)?",
        _json_arguments,
    ),
    "DeepSeek V3.2": Format(
        (f"<{_DSML}",),
        rf'(?:\w+_calls>\s*<{_DSML})?invoke name="{_NAME}">',
        partial(
            _tagged,
            f"<{_DSML}parameter",
            rf' name="{_KEY}" string="\w+">{_VALUE}</{_DSML}parameter>',
            f"</{_DSML}invoke>",
        ),
    ),
    "gpt-oss": Format(
        ("<|start|>", "<|channel|>", "commentary to=functions.", "to=functions."),
        rf"(?:[\w <|>]{{0,60}}to=functions\.|(?<=\.)){_NAME}(?:<\|\w+\|>|commentary|json|code|\s)*",
        _json_arguments,
    ),
    "LFM2, Olmo, Llama": Format(
        ("<|tool_call_start|>", "<function_calls>", "<|python_tag|>"),
        r"(?P<code>.*?)(?=<\|tool_call_end\|>|</function_calls>|<\|eo[mt]_id\|>|\Z)",
        _python,
    ),
}
MARKERS = tuple(dict.fromkeys(marker for format_ in FORMATS.values() for marker in format_.markers))
CLOSING = re.compile(
    r"(?:\s*(?:</(?:tool_call|tools|function(?:_calls?)?|｜DSML｜\w+)>|<tool_call\|>|<\|tool_response>"
    r"|</s>|<[|｜](?:call|eo[mt]_id|[\w▁]*end[\w▁]*)[|｜]>))*"
)
"""These tags may follow a call."""
SEPARATOR = re.compile(
    r'<parameter=|</?arg_(?:key|value)>|<\|"\|>|</?｜DSML｜|<tool_call\|>|<｜tool▁\w+(?:▁\w+)?｜>'
    r"|<\|(?:call|channel|message|constrain|tool_call_end)\|>"
)
"""These tokens part the pieces of a call, so one inside an argument shows that the call was misread."""


def call_schema(tools: Sequence[ToolSpec]) -> dict[str, Any]:
    """Return the JSON schema of a reply that is one call of these tools, and nothing else."""
    shapes = ({"name": {"const": tool.name}, "arguments": tool.parameters} for tool in tools)
    return {"anyOf": [{"type": "object", "properties": shape, "required": [*shape]} for shape in shapes]}


def read_after(text: str, marker: re.Match[str]) -> Read:
    """Read what follows a marker, in the first format that it fits."""
    for markers, pattern, read in FORMATS.values():
        head = marker[0] in markers and re.compile(pattern, re.DOTALL).match(text, marker.end())
        if head and (found := read(text, head))[0]:
            return found
    return [], marker.end()
