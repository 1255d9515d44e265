"""Says when and how a small model is to take back the newest edit."""

from contextlib import suppress

from handyman.errors import HandymanError
from handyman.registry.registry import Registry
from handyman.services import Context, Services
from handyman.text import intents
from handyman.workspace.journal.journal import Journal
from handyman.workspace.journal.records import Edit
from handyman.workspace.search.keywords import Keywords


def newest_edit(services: Services) -> Edit | None:
    with suppress(HandymanError):
        return next(iter(services.use(Journal).records.next_to_undo()), None)
    return None


def edit_to_undo(services: Services, request: str) -> Edit | None:
    """Return the newest edit, if the request is to take it back."""
    edit = newest_edit(services) if intents.asks_for_undo(request) else None
    # "I want my deposit back" is about something else.
    return edit if edit and (intents.points_back(request) or Keywords(request).within(edit.summary)) else None


def to_undo(ctx: Context) -> str:
    """Return the order. It is meant as one, so it is given even where a profile keeps undo out of advice."""
    return "Call undo_edit." if "undo_edit" in ctx.use(Registry).view(ctx.selection).callable else ""
