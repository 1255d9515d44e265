"""Recognises a call that rests on a guess, and gives the look that the model should have taken."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath

from handyman import limits
from handyman.bridge.toolkit import Toolkit
from handyman.errors import HandymanError
from handyman.features.llm.messages import ToolCall
from handyman.services import Services
from handyman.text import intents
from handyman.text.lines import to_lf
from handyman.workspace.missed_edit import has_a_word, lines_with
from handyman.workspace.missed_name import real_names
from handyman.workspace.paths import ROOT, Workspace
from handyman.workspace.search.keywords import Keywords


@dataclass(frozen=True)
class Guess:
    tool: str
    path: str
    """The real file that the call means, if there is one."""
    look: ToolCall | None
    """A read of that file, or a search for the right one. None if the edit's refusal will show as much."""


def guess_in(services: Services, toolkit: Toolkit, call: ToolCall, request: str) -> Guess | None:
    name, arguments = toolkit.unwrapped(call.name, call.arguments)
    offer = toolkit.find(name)
    if not (offer and offer.builtin and toolkit.find("read_file") and toolkit.find("search_files")):
        return None
    with suppress(HandymanError):
        judge = _look if offer.tool.read_only else _edit
        return judge(services, offer.tool.name, offer.repaired(arguments or {}), request)
    return None


def _look(services: Services, tool: str, given: dict[str, str], request: str) -> Guess | None:
    """Judge the first look for a question. A small model makes up names and words to look for."""
    if not intents.only_asks(request):
        return None
    search = Guess(tool, "", ToolCall("search_files", {"query": request}))
    if tool == "search_files":
        query = given["query"]
        return search if re.fullmatch(r"\S+\.[a-z]+", query) and query not in request else None
    if tool != "read_file" or len(same := real_names(services, given["path"]).same) != 1:
        return None
    (path,) = same
    if not (Keywords(request).within(path) or has_a_word(services, path, request)):
        return search
    rest = re.sub(rf"(?i)\S*{re.escape(PurePath(path).stem)}\S*", "", request)
    is_aimless = Keywords(rest).stems and not Keywords(rest).within(given.get("query", ""))
    is_start = int(given.get("line_start") or 1) == 1
    return (
        Guess(tool, path, ToolCall("read_file", {"path": path, "query": rest}))
        if is_aimless and is_start
        else None
    )


def _edit(services: Services, tool: str, given: dict[str, str], request: str) -> Guess | None:
    if tool not in ("replace_in_file", "delete_line", "append_to_file", "move_file", "delete_file"):
        return None
    same = real_names(services, given.get("path") or given["src"]).same
    path = same[0] if len(same) == 1 else ""
    if quoted := given.get("old_text") or given.get("text"):
        fits = (Keywords(request).within(path) or has_a_word(services, path, request) for path in same)
        if not any(fits) and not lines_with(services, quoted, ROOT, 1).hits:
            return Guess(tool, path, ToolCall("search_files", {"query": request}))
        text = path and to_lf(services.use(Workspace).read_text(path, limits.MIB))
        is_missed = path and (
            to_lf(quoted) not in text or quoted == given.get("new_text") or path != given["path"]
        )
        return Guess(tool, path, None) if is_missed and not given.get("replace_all") else None
    # Only the file can show the form of its lines, and whether it has the entry already.
    is_guess = tool == "append_to_file"
    if tool == "move_file":
        dst = PurePath(given["dst"].casefold())
        name = dst.stem if intents.speaks_of_renaming(request) else dst.name
        is_guess = name not in request.casefold() and dst.stem not in given["src"].casefold()
    elif tool == "delete_file":
        # A request that has words of a file's text, and none of its name, is about a part of it.
        is_guess = not Keywords(request).within(path) and has_a_word(services, path, request)
        is_guess &= not re.search(r"(?i)\bfiles?\b", request)
        is_guess |= intents.speaks_of_a_part(request, PurePath(path).name)
    look = ToolCall("read_file", {"path": path, "query": request})
    return Guess(tool, path, look) if is_guess and path else None
