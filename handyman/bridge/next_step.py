"""Gives the call that a request still needs, where that follows from the last one and needs no model."""

import re
from collections.abc import Sequence

from handyman.bridge.public_types import CallRecord
from handyman.features.llm.literals import as_arguments
from handyman.features.llm.messages import ToolCall
from handyman.features.web.urls import first_url
from handyman.sandbox.jobs import TO_REQUEST
from handyman.text import intents

_ROUTE = re.compile(r"(?<![^\s`'\"(])/[\w/-]*\w")


def next_step(request: str, made: Sequence[CallRecord], wanted: Sequence[ToolCall]) -> ToolCall | None:
    """Return the request to a server that was just started, or the read of a page that was missed."""
    last = made[-1]
    if last.name == "run_command" and (
        advised := re.search(f'{TO_REQUEST}"(curl -fsS localhost:\\d+)"', last.result)
    ):
        route = "".join(_ROUTE.findall(request)[:1])
        # A small model copies the advised command without the user's path, or stops at it.
        is_copied = route and any(as_arguments(call.arguments) == {"command": advised[1]} for call in wanted)
        if is_copied or (not wanted and (route or intents.only_asks(request))):
            return ToolCall("run_command", {"command": advised[1] + route})
    if wanted or not (url := first_url(request)) or any(call.name == "fetch_content" for call in made):
        return None
    # A web search for an address reads that page. A command that the user declined has no exit code.
    has_url = url in str(last.arguments)
    has_failed = not last.ok and last.result.startswith("Exit code") and intents.only_asks(request)
    is_missed = not has_url if last.name == "web_search" else has_url and has_failed
    return ToolCall("fetch_content", {"url": url, "query": request.replace(url, "")}) if is_missed else None
