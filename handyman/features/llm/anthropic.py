"""Anthropic's Messages API, for text and replies that follow a schema. It offers the model no tools."""

from typing import Any

from handyman.features.llm.messages import Draft, ModelError, Request
from handyman.features.llm.refusals import complaint, plain_refusal

START_ADVICE = "Check the network and ANTHROPIC_BASE_URL."
WRONG_SERVER = "Check ANTHROPIC_BASE_URL and the model's name."
HEADERS = {"anthropic-version": "2026-10-21"}

_DEFAULT_MAX_TOKENS = 4096
_KEY_ADVICE = "Check ANTHROPIC_API_KEY or ANTHROPIC_AUTH_TOKEN."
_ADVICE = {400: WRONG_SERVER, 401: _KEY_ADVICE, 403: _KEY_ADVICE, 404: WRONG_SERVER}


def address(base_url: str) -> str:
    return base_url.removesuffix("/v1") + "/v1/messages"


def body(request: Request) -> dict[str, Any]:
    """Build the request without a temperature, which this version of the API refuses."""
    sent: dict[str, Any] = {
        "model": request.model,
        "max_tokens": request.max_tokens or _DEFAULT_MAX_TOKENS,
        "messages": [{"role": m.role, "content": m.content} for m in request.messages if m.role != "system"],
        "stream": True,
    }
    if system := "\n\n".join(m.content for m in request.messages if m.role == "system"):
        sent["system"] = system
    if request.schema is not None:
        sent["output_config"] = {"format": {"type": "json_schema", "schema": request.schema}}
    return sent


def read(event: dict[str, Any], draft: Draft) -> str:
    """Record an event in `draft` and return its text. Pings, thinking and the like have none."""
    inner = event.get("delta", event)
    if reason := inner.get("stop_reason"):
        if reason == "refusal":
            raise ModelError("The model declined to answer. Word the request differently.")
        draft.finished, draft.cut_off = True, reason in ("max_tokens", "model_context_window_exceeded")
    if event["type"] == "message":
        return "".join(block["text"] for block in event["content"] if block["type"] == "text")
    text: str = inner["text"] if inner.get("type") == "text_delta" else ""
    return text


def refusal(status: int, body: str, model: str, server: str) -> ModelError:
    return plain_refusal(status, complaint(body), server, _ADVICE.get(status, "Try again in a moment."))
