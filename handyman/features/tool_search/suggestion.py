"""Asks a model for the next call, and passes on only a call that the manifest accepts."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from handyman.errors import ToolError
from handyman.features.llm import anthropic
from handyman.features.llm.budget import request_tokens
from handyman.features.llm.literals import as_arguments
from handyman.features.llm.messages import ContextOverflowError, Reply, Request
from handyman.features.llm.model_client import Endpoint, ModelClient
from handyman.features.tool_search.suggestion_prompt import (
    Situation,
    candidates,
    exact_schema,
    flat_schema,
    question,
)
from handyman.registry.arguments import prepare
from handyman.registry.manifest import Tool
from handyman.runtime.threads import in_thread
from handyman.settings.schema import Settings
from handyman.text.jsonfile import FINITE
from handyman.text.wording import did_you_mean, shorten

_TRIES = 2
# This is far less than a cloud model holds, because each token is paid for.
_CLOUD_CONTEXT = 16_000
_REASONING_CHARS = 600


@dataclass(frozen=True)
class Adviser:
    endpoint: Endpoint
    model: str
    context_tokens: int
    schema: Callable[[Sequence[Tool]], dict[str, Any]]

    @classmethod
    def of(cls, settings: Settings, provider: str, model: str) -> "Adviser":
        if provider != "anthropic":
            model = model or settings.ollama_model
            return cls(Endpoint.of(settings), model, settings.ollama_num_ctx, exact_schema)
        key = settings.anthropic_api_key or settings.anthropic_auth_token
        if not key:
            raise ToolError(
                "There is no key for ANTHROPIC_BASE_URL, so nothing was sent. "
                "Set ANTHROPIC_API_KEY or ANTHROPIC_AUTH_TOKEN, or use the provider ollama."
            )
        if not (model := model or settings.default_cloud_model or ""):
            raise ToolError("Name the model to ask: give model, or set ANTHROPIC_DEFAULT_MODEL.")
        url = settings.anthropic_base_url
        endpoint = Endpoint(anthropic, url, key, settings.bridge_timeout, settings.environ)
        return cls(endpoint, model, _CLOUD_CONTEXT, flat_schema)


async def suggest(adviser: Adviser, tools: Sequence[Tool], situation: Situation) -> dict[str, Any]:
    """Return the model's suggested call. Raise HandymanError, with the reason, if there is none."""
    fitting = await in_thread(candidates, tools, situation)
    if not fitting:
        raise ToolError(f"None of this client's tools is meant for the {situation.phase} phase.")
    room, complaint, problem = request_tokens(adviser.context_tokens), "", ""
    # The client is made in a thread, since it reads the system's certificates.
    async with aclosing(await in_thread(ModelClient, adviser.endpoint)) as client:
        for _ in range(_TRIES):
            asked = await in_thread(question, fitting, situation, room, complaint)
            request = Request(
                adviser.model,
                asked.messages,
                schema=adviser.schema(list(asked.tools.values())),
                context_tokens=adviser.context_tokens,
                temperature=0,
                # This is enough for a model that thinks first, and stops one that repeats itself.
                max_tokens=adviser.context_tokens,
            )
            try:
                return await in_thread(_checked, await client.chat(request), asked.tools)
            except ContextOverflowError as error:
                room, problem = room // 2, str(error)
            except ToolError as error:
                complaint = problem = str(error)
    raise ToolError(f"{shorten(adviser.model)} gave no usable suggestion in {_TRIES} tries. {problem}")


def _checked(reply: Reply, offered: Mapping[str, Tool]) -> dict[str, Any]:
    # A server that ignores the schema leaves the model free to add words, and to use other keys.
    said = _object_in(reply.text)
    if said is None:
        raise ToolError("The reply was too long." if reply.cut_off else "The reply was not one JSON object.")
    name = str(_first_of(said, "tool_name", "tool", "name") or "").strip()
    if not name:
        raise ToolError("The reply named no tool in tool_name.")
    if name not in offered:
        guess = did_you_mean(name, offered, 0.7)
        raise ToolError(f"'{shorten(name)}' is not one of the tools on offer.{guess}")
    arguments = as_arguments(_first_of(said, "arguments", "parameters", "args", "input"))
    if arguments is None:
        raise ToolError("The arguments were not a JSON object.")
    return {
        "tool_name": name,
        "arguments": prepare(offered[name], arguments)[0],
        "reasoning": shorten(str(said.get("reasoning") or ""), _REASONING_CHARS),
        "confidence": _confidence(said.get("confidence")),
    }


def _object_in(text: str) -> dict[str, Any] | None:
    """Parse the first JSON object in the text, whatever stands around it."""
    opening = re.search(r"""\{\s*["']""", text)
    if opening is None:
        return None
    try:
        return as_arguments(FINITE.raw_decode(text, opening.start())[0])
    except (ValueError, RecursionError):
        # It may be Python, or have a comma too many.
        return as_arguments(text[opening.start() : text.rfind("}") + 1]) or None


def _first_of(said: Mapping[str, Any], *keys: str) -> Any:
    return next((said[key] for key in keys if key in said), None)


def _confidence(given: Any) -> float:
    text = str(given)
    try:
        value = float(text.removesuffix("%"))
    except ValueError:
        return 0
    # Servers do not keep to a schema's bounds, and models like percentages.
    share = value / 100 if value >= 2 or text.endswith("%") else value
    return round(min(max(share, 0), 1), 2) if math.isfinite(share) else 0
