"""The prompt for a suggestion. It offers only the tools that fit the phase, the goal and the window."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from handyman.features.llm.budget import message_tokens, tokens
from handyman.features.llm.messages import Message
from handyman.registry.manifest import Tool
from handyman.registry.portable_schema import portable_schema
from handyman.registry.ranking import rank_tools
from handyman.text.clip import clip_middle, compact_json
from handyman.text.wording import shorten

_INSTRUCTIONS = """You pick the one tool call that best advances a software sprint.
Reply with one JSON object: tool_name, arguments, reasoning (one sentence) and confidence (0 to 1).
Take the arguments from the goal and the context, and leave out optional ones that you do not need.
Tools:"""
_RETRY = "Your last reply could not be used"
# A longer list makes a small model choose worse, and every model answer later.
_MOST_TOOLS = 12
_DESCRIPTION_CHARS = 400


@dataclass(frozen=True)
class Situation:
    goal: str
    phase: str
    context: str


@dataclass(frozen=True)
class Question:
    messages: tuple[Message, ...]
    tools: dict[str, Tool]


def candidates(tools: Sequence[Tool], situation: Situation) -> list[Tool]:
    """Return the tools to offer, best first. One that names no phase may serve any, after the phase's own."""
    own = [tool for tool in tools if situation.phase in tool.entry.get("phases", ())]
    fitting = own + [tool for tool in tools if "phases" not in tool.entry]
    by_goal, by_context = rank_tools(fitting, situation.goal), rank_tools(fitting, situation.context)
    ordered = [*by_goal[: _MOST_TOOLS // 2], *by_context[: _MOST_TOOLS // 4], *fitting]
    return list({tool.name: tool for tool in ordered}.values())[:_MOST_TOOLS]


def question(tools: Sequence[Tool], situation: Situation, room: int, complaint: str) -> Question:
    """Build a prompt of at most `room` tokens, unless the best tool alone needs more."""
    goal, complaint = _within(situation.goal, room // 5), _within(complaint, room // 10)

    def asked(context: str) -> Message:
        parts = {"Phase": situation.phase, "Context": context, "Goal": goal, _RETRY: complaint}
        return Message("user", "\n".join(f"{label}: {text}" for label, text in parts.items() if text))

    least = _within(situation.context, room * 2 // 5)
    room -= message_tokens([Message("system", _INSTRUCTIONS), asked(least)])
    offered: dict[str, Tool] = {}
    lines = [_INSTRUCTIONS]
    for tool in tools:
        description = shorten(" ".join(tool.description.split()), _DESCRIPTION_CHARS)
        line = f"{tool.name}: {description} {compact_json(portable_schema(tool.schema))}"
        cost = tokens(line) + 1
        if cost <= room or not offered:
            offered[tool.name] = tool
            lines.append(line)
            room -= cost
    # The context gets what the tools left.
    context = _within(situation.context, tokens(least) + max(room, 0))
    return Question((Message("system", "\n".join(lines)), asked(context)), offered)


def exact_schema(tools: Sequence[Tool]) -> dict[str, Any]:
    """Return a schema that ties each tool's name to its parameters. A local server makes it a grammar."""
    choices = [
        _reply([tool.name], {"additionalProperties": False, **portable_schema(tool.schema)}) for tool in tools
    ]
    return {"anyOf": choices}


def flat_schema(tools: Sequence[Tool]) -> dict[str, Any]:
    """Return a schema for Anthropic, which takes few optional properties and no object with free keys."""
    arguments = {"type": "string", "description": "The arguments as a JSON object"}
    return _reply([tool.name for tool in tools], arguments)


def _reply(names: list[str], arguments: dict[str, Any]) -> dict[str, Any]:
    properties = {
        "tool_name": {"type": "string", "enum": names},
        "arguments": arguments,
        "reasoning": {"type": "string"},
        "confidence": {"type": "number"},
    }
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def _within(text: str, room: int) -> str:
    """Cut the text's middle to fit `room` tokens, since a context's latest part comes last."""
    limit = room * 10
    while tokens(kept := clip_middle(text, "", 0, limit)) > room and limit > 0:
        limit = limit * 9 // 10
    return kept.strip()
