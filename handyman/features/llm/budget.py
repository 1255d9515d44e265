"""How the model's context is shared out, and which tools get a place in it."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from handyman.features.llm.messages import Message, ToolSpec
from handyman.registry.catalogue import DEFAULT_RESULT_CHARS
from handyman.registry.manifest import Tool
from handyman.registry.portable_schema import portable_schema
from handyman.registry.ranking import rank_tools
from handyman.settings.schema import Settings
from handyman.text.clip import compact_json

# The server has the tokenizer and we do not. Many models spend a token on a whole word, but also on each
# digit, and one or more on each letter outside ASCII.
_TOKEN = re.compile(r' [A-Z]?[a-z]{1,9}|[A-Z]?[a-z]{1,5}| ?[A-Z]{1,3}| ?"[]{}[:,"]{0,2}| ?\S|\s{1,8}')
# As in `drwxr` or `libxml`: no word of a vocabulary, so it is split.
_CONSONANTS = re.compile(r"[b-df-hj-np-tv-xz]{3}")
_MESSAGE_FRAME = 12
_TOOL_FRAME = 20
# Further down, a tool shares only some common word, and one from the head of the list serves better.
_RANKED = 8
TEMPLATE_TOKENS = 100
"""What a chat template says about calling tools."""


def tokens(text: str) -> int:
    wide = (len(text.encode("utf-8", "replace")) - len(text)) // 2
    return _TOKEN.subn("", text)[1] + _CONSONANTS.subn("", text)[1] + wide


def message_tokens(messages: Iterable[Message]) -> int:
    return sum(
        _MESSAGE_FRAME
        + tokens(message.content)
        + sum(_TOOL_FRAME + tokens(call.name + compact_json(call.arguments)) for call in message.calls)
        for message in messages
    )


def tool_tokens(specs: Iterable[ToolSpec]) -> int:
    return sum(_TOOL_FRAME + tokens(compact_json([s.name, s.description, s.parameters])) for s in specs)


def request_tokens(context_tokens: int) -> int:
    """The part of the context that a request may fill. The reply needs the rest."""
    return context_tokens - min(context_tokens // 4, 4096)


def sized_for_model(settings: Settings) -> Settings:
    """Caps a result at about a third of the context, so that tools cut it, and say how to go on."""
    fitting = max(500, min(settings.ollama_num_ctx, DEFAULT_RESULT_CHARS))
    return replace(settings, max_result_chars=settings.max_result_chars or fitting)


def pick_tools(tools: Sequence[Tool], prompt: str, used: Collection[str], room: int) -> list[ToolSpec]:
    """All of them if they leave the conversation enough of `room`, or else those that suit the prompt."""
    specs = {tool.name: ToolSpec(tool.name, tool.description, portable_schema(tool.schema)) for tool in tools}
    left = room * 3 // 5
    if tool_tokens(specs.values()) <= left:
        return list(specs.values())
    ranked = [tool.name for tool in rank_tools(tools, prompt)]
    kept: set[str] = set()
    # A follow-up such as "and the other one" names no tool, but means those of the last prompt.
    for name in dict.fromkeys(
        [*ranked[:3], *(name for name in specs if name in used), *ranked[:_RANKED], *specs]
    ):
        cost = tool_tokens([specs[name]])
        if cost <= (left if kept else room * 4 // 5):
            kept.add(name)
            left -= cost
    # In a steady order, so that the server can reuse what it has already read.
    return [spec for name, spec in specs.items() if name in kept]
