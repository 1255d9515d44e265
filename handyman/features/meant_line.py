"""Spells out the edit of the one line that a request is about, since a small model seldom picks it out."""

import re
from contextlib import suppress

from handyman import limits
from handyman.errors import HandymanError
from handyman.features.evident import as_order
from handyman.features.llm.messages import ToolCall
from handyman.services import Context
from handyman.text import intents
from handyman.text.english import STOP_WORDS
from handyman.workspace.hearing import Hearing
from handyman.workspace.paths import Workspace
from handyman.workspace.search.closest import holds_secrets
from handyman.workspace.search.keywords import Keywords

_LONGEST_LINE = 200


def to_edit_line(ctx: Context, path: str, request: str, tool: str) -> str:
    """Return the order to remove or change the line, after a guess that was sent to `tool`."""
    # In a longer chat the model may have repeated an earlier request, which has no word of its guess.
    is_present = Keywords(ctx.use(Hearing).guess).within(request)
    is_removal = intents.asks_to_take_off(request)
    if (
        not (is_present or is_removal)
        or intents.only_asks(request)
        or not (line := _line(ctx, path, request))
    ):
        return ""
    if tool == "delete_line" or is_removal:
        call = ToolCall("delete_line", {"path": path, "text": line})
        return "" if _is_another_kind(request, line) else as_order(call)
    # Told to change a line that has its new value, the model would change it back.
    numbers = set(re.findall(r"\d+", request))
    is_made = numbers and numbers <= set(re.findall(r"\d+", line))
    if tool != "replace_in_file" or is_made or intents.asks_to_add(request):
        return ""
    # The model would leave a comma out of the new text.
    order = as_order(ToolCall(tool, {"path": path, "old_text": line.rstrip(",;")}))
    return f"{order.removesuffix('.')} and the changed line as new_text."


def _line(ctx: Context, path: str, request: str) -> str:
    with suppress(HandymanError):
        text = "" if holds_secrets(path) else ctx.use(Workspace).read_text(path, limits.MIB)
        # The file's name fits its heading, and a number is often the new value.
        in_path = Keywords(path)
        words = Keywords(" ".join(w for w in re.findall(r"[^\W\d]\w*", request) if not in_path.within(w)))
        fits = sorted((len(words.within(x)), x.strip()) for x in text.splitlines() if words.probe.search(x))
        (second, _), (best, line) = [(0, ""), (0, ""), *fits][-2:]
        return line if best > second and len(line) <= _LONGEST_LINE else ""
    return ""


def _is_another_kind(request: str, line: str) -> bool:
    """True if the request is about "the oat milk" and the line has just milk."""
    has = Keywords(line).within
    pairs = re.findall(r"(?=\s([^\W\d]+) (\w+))", request.lower())
    return any(has(word) and not (has(before) or before in STOP_WORDS) for before, word in pairs)
