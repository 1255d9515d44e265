"""Finds programs on the sandbox's PATH, and checks the test filters that are passed to them."""

import os
import shutil

from handyman.errors import ToolError
from handyman.sandbox.toolchains import search_path
from handyman.settings.schema import Settings
from handyman.settings.state import state_path
from handyman.text.wording import shorten


def installed(settings: Settings, *names: str) -> str | None:
    """Return the first of `names` that is on the sandbox's PATH."""
    own = [str(state_path(settings, "home") / ".local/bin")] if settings.sandbox else []
    path = os.pathsep.join(search_path(settings) + own)
    return next((name for name in names if shutil.which(name, path=path)), None)


def missing(name: str, fix: str) -> ToolError:
    return ToolError(f"FAILED: {name} was not found, so nothing ran. {fix}")


def plain_filter(test_filter: str) -> str:
    """Return the filter, or refuse one that a program could take for an option or a file of options."""
    text = test_filter.strip()
    if text.startswith(("-", "@")) or not text.isprintable() or len(text) > 1000:
        raise ToolError(
            f"test_filter {shorten(text)!r} is not a test's name. Give one short line, without options."
        )
    return text
