"""Turns an edit that rests on a guess into a look, which the model sees as its own call."""

from contextlib import suppress
from pathlib import PurePath

from handyman.bridge.toolkit import Toolkit
from handyman.errors import HandymanError
from handyman.features.llm.messages import ToolCall
from handyman.services import Services
from handyman.workspace.missed_edit import has_a_word, lines_with
from handyman.workspace.missed_name import real_names
from handyman.workspace.paths import ROOT
from handyman.workspace.search.keywords import Keywords


def look_before(services: Services, toolkit: Toolkit, call: ToolCall, request: str) -> ToolCall | None:
    """Return the call to make in place of such an edit: a read of its file, or a search for the right one."""
    name, arguments = toolkit.unwrapped(call.name, call.arguments)
    offer = toolkit.find(name)
    if not (offer and offer.builtin and toolkit.find("read_file") and toolkit.find("search_files")):
        return None
    with suppress(HandymanError):
        return _look(services, offer.tool.name, offer.repaired(arguments or {}), request)
    return None


def _look(services: Services, tool: str, given: dict[str, str], request: str) -> ToolCall | None:
    if tool not in ("replace_in_file", "delete_line", "append_to_file", "move_file"):
        return None
    same = real_names(services, given.get("path") or given["src"]).same
    if quoted := given.get("old_text") or given.get("text"):
        fits = (Keywords(request).within(path) or has_a_word(services, path, request) for path in same)
        is_wild = not any(fits) and not lines_with(services, quoted, ROOT, 1).hits
        return ToolCall("search_files", {"query": request}) if is_wild else None
    # Only the file can show the form of its lines, and whether it has the entry already.
    is_guess = tool == "append_to_file" or (
        tool == "move_file"
        and PurePath(given["dst"]).stem.casefold() not in f"{request} {given['src']}".casefold()
    )
    return ToolCall("read_file", {"path": same[0], "query": request}) if is_guess and len(same) == 1 else None
