"""Gives the call that a request still needs, where that follows from its words and the calls so far."""

from collections.abc import Sequence

from handyman.bridge.public_types import CallRecord
from handyman.features import evident
from handyman.features.llm.messages import ToolCall
from handyman.services import Services
from handyman.text import intents
from handyman.text.paging import has_more
from handyman.workspace.paths import ROOT


def next_step(
    services: Services, request: str, made: Sequence[CallRecord], wanted: Sequence[ToolCall]
) -> ToolCall | None:
    """Return a call to make in place of those that the model wants, or of its answer."""
    if step := _for_all_files(services, request, made):
        return step
    if made and not any(call.ok or call.name == "move_file" for call in made):
        return evident.renaming_of_file(services, request) or _for_page(request, made, wanted)
    return _for_server(services, request, made, wanted) or _for_page(request, made, wanted) if made else None


def _for_all_files(services: Services, request: str, made: Sequence[CallRecord]) -> ToolCall | None:
    edits = [call for call in made if call.name == "replace_in_file"]
    if any(call.arguments.get("path") == ROOT and call.arguments.get("replace_all") for call in edits):
        return None
    done = [(str(call.arguments["old_text"]), str(call.arguments["new_text"])) for call in edits if call.ok]
    if not done:
        return evident.replacement_in_all(services, request)
    old, new = done[0]
    # A new text that holds the old one would be changed a second time.
    is_asked = old in request and new in request and old not in new
    return evident.replacement_in_all(services, request, (old, new)) if is_asked else None


def _for_server(
    services: Services, request: str, made: Sequence[CallRecord], wanted: Sequence[ToolCall]
) -> ToolCall | None:
    """Return the request to a server that was just started. A small model leaves out the path, or stops."""
    is_new = made[-1].name == "run_command" and made[-1].result.startswith("Job:")
    if not (is_new and (step := evident.request_to_server(services, request, is_new=True))):
        return None
    # A command with that address may have a method or data that the user asked for.
    address = step.arguments["command"].rpartition(":")[2].rstrip("'")
    return None if any(call.name == step.name and address in str(call.arguments) for call in wanted) else step


def _for_page(request: str, made: Sequence[CallRecord], wanted: Sequence[ToolCall]) -> ToolCall | None:
    """Return the read of a page that the model has missed, or of which it has seen just the start."""
    if wanted or not (step := evident.read_of_page(request)):
        return None
    last, is_question = made[-1], intents.only_asks(request)
    if last.name == "fetch_content":
        return step if is_question and not last.arguments.get("query") and has_more(last.result) else None
    # A web search for an address reads that page. A command that the user declined has no exit code.
    has_url = step.arguments["url"] in str(last.arguments)
    has_failed = not last.ok and last.result.startswith("Exit code")
    is_missed = not has_url if last.name == "web_search" else has_url and has_failed
    return step if is_missed and all(call.name != step.name for call in made) else None
