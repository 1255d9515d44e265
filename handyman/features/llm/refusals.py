"""Turns a model server's complaint into an error that names the remedy."""

import json
import re
from contextlib import suppress

from handyman.features.llm.messages import (
    ContextOverflowError,
    LoadingError,
    ModelError,
    RefusedError,
    UnreadableCallError,
)
from handyman.text.encoding import printable
from handyman.text.wording import shorten

WRONG_SERVER = "Check OLLAMA_URL, and that MCP_LLM_API is ollama for Ollama or openai for llama-server."
_OVERFLOW = re.compile(
    r"(exceeds?|greater than) .{0,30}context|context size .{0,20}exceeded|maximum context"
    r"|prompt (is )?too long|context length of only",
    re.IGNORECASE,
)
_UNREADABLE_CALL = re.compile(
    r"error parsing tool call|XML syntax error|failed to parse (JSON|XML|tool call)|tool '.*' not found"
    r"|^invalid character '",
    re.IGNORECASE,
)


def refusal(status: int, body: str, model: str, server: str) -> ModelError:
    """Return the error for a local server's complaint. `status` is 200 for one in mid-stream."""
    said = complaint(body)
    # This comes first, since such a complaint quotes the model's own words.
    if status in (200, 500) and _UNREADABLE_CALL.search(said):
        return UnreadableCallError(said)
    if status == 503 and "loading model" in said.lower():
        return LoadingError(f"{server} is still loading the model. Try again in a moment.")
    if _OVERFLOW.search(said):
        return ContextOverflowError(
            f"The request does not fit the context of {model} ({said}). Shorten it, or raise "
            "OLLAMA_NUM_CTX (and llama-server's -c with it)."
        )
    if "does not support tools" in said:
        return without_tools(model)
    if "--jinja" in said:
        return ModelError(f"{server} does not support tools as it runs now. Start llama-server with --jinja.")
    if status in (400, 404) and re.search(r"model.*(not found|does not exist)", said, re.IGNORECASE):
        return ModelError(
            f"{server} has no model {model}. Get it with `ollama pull {model}`, or set OLLAMA_MODEL "
            "to one that it has."
        )
    return plain_refusal(status, said, server, _advice(status))


def without_tools(model: str) -> ModelError:
    return ModelError(
        f"The model {model} does not support tools. Set OLLAMA_MODEL to one that does, such as qwen3:8b; "
        "`ollama show MODEL` lists tools among its capabilities."
    )


def plain_refusal(status: int, said: str, server: str, advice: str) -> ModelError:
    how = "with an error" if status == 200 else status
    return RefusedError(f"{server} answered {how}: {said or 'no reason given'}. {advice}")


def complaint(body: str) -> str:
    """Return the message in an error body, as one short line."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        # Ollama sends `{"error": text}`, and the others send `{"error": {"message": text}}`.
        error = json.loads(body)["error"]
        body = str(error["message"] if isinstance(error, dict) else error)
    return shorten(printable(" ".join(body.split())), 300).rstrip(".")


def _advice(status: int) -> str:
    if status in (401, 403):
        return "Set OLLAMA_API_KEY to the key that it expects."
    if status in (404, 405) or 300 <= status < 400:
        return WRONG_SERVER
    return "Try again in a moment." if status in (429, 503) else "Its log may say more."
