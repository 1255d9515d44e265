"""Says when and how a small model is to take back the newest edit."""

from contextlib import suppress

from handyman.errors import HandymanError
from handyman.registry.registry import Registry
from handyman.services import Context, Services
from handyman.text import intents
from handyman.workspace.journal.journal import Journal
from handyman.workspace.journal.records import Edit
from handyman.workspace.search.keywords import Keywords

_DEEDS = {"move_file": "move rename"}


def newest_edit(services: Services) -> Edit | None:
    with suppress(HandymanError):
        return next(iter(services.use(Journal).records.next_to_undo()), None)
    return None


def was_changed_last(services: Services, path: str) -> bool:
    return bool((edit := newest_edit(services)) and edit.summary == path)


def edit_to_undo(services: Services, request: str, *, must_name: bool = False) -> Edit | None:
    """Return the newest edit, if the request is to take it back.

    `must_name` is for a request that the model has repeated: a bare "undo that" may be an earlier one.
    """
    if not (intents.asks_for_undo(request) and (edit := newest_edit(services))):
        return None
    # "I want my deposit back" is about something else.
    is_named = Keywords(request).within(f"{edit.summary} {_DEEDS.get(edit.tool, '')}")
    return edit if is_named or (intents.points_back(request) and not must_name) else None


def to_undo(ctx: Context) -> str:
    """Return the order. It is meant as one, so it is given even where a profile keeps undo out of advice."""
    return "Call undo_edit." if "undo_edit" in ctx.use(Registry).view(ctx.selection).callable else ""
