"""Reading and changing the saved settings."""

from typing import Any

from handyman.features.saved_settings import SavedSettings
from handyman.services import Context


def get_server_settings(ctx: Context) -> dict[str, Any]:
    return ctx.use(SavedSettings).describe()


def update_server_settings(ctx: Context, settings: dict[str, Any]) -> dict[str, Any]:
    return ctx.use(SavedSettings).update(settings)


def reset_server_settings(ctx: Context) -> dict[str, Any]:
    return ctx.use(SavedSettings).reset()
