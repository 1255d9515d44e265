"""The tools that keep short values by key, in a flat JSON object that people may edit too."""

from typing import Any

from handyman.advice import advice
from handyman.errors import ToolError
from handyman.features.sprint.sprint_files import FILE_BYTES, read_text
from handyman.services import Context
from handyman.text.clip import compact_json
from handyman.text.jsonfile import JsonObject
from handyman.text.paging import page
from handyman.text.wording import did_you_mean, shorten, size
from handyman.workspace.editor import Editor
from handyman.workspace.paths import Workspace

_FILE = "store/agent_memory.json"


def store_memory(ctx: Context, key: str, value: str) -> str:
    if not key.strip():
        raise ToolError("key is empty. Give a short name by which to recall the value.")
    return f"Stored ({_change(ctx, key, value)})."


def recall_memory(ctx: Context, key: str, start: int = 0) -> str:
    values = _values(ctx)
    _require(key, values)
    return page(values[key], start, ctx.max_chars) or "The value is empty."


def list_memories(ctx: Context, start: int = 0) -> str:
    rows = (f"{key}: {shorten(' '.join(value[:1000].split()))}" for key, value in _values(ctx).items())
    return page("\n".join(rows), start, ctx.max_chars) or "No memories are stored."


def clear_memory(ctx: Context, key: str) -> str:
    return f"Cleared ({_change(ctx, key, None)})."


def _values(ctx: Context) -> dict[str, str]:
    values = JsonObject(_FILE, read_text(ctx.use(Workspace), _FILE) or "").values
    return {key: value if isinstance(value, str) else compact_json(value) for key, value in values.items()}


def _change(ctx: Context, key: str, value: str | None) -> str:
    """Store the value, or remove the key if it is None. Return the edit's receipt."""
    editor = ctx.use(Editor)
    path = editor.target(_FILE)
    with editor.editing(ctx.tool, path) as plan:
        document = plan.read_or_new(path)
        stored = JsonObject(_FILE, document.text)
        if value is None:
            _require(key, stored.values)
            text = stored.without(key).text
        else:
            # A legacy encoding cannot hold every character, but it can hold JSON's escapes.
            is_unicode = document.encoding.codec.startswith("utf")
            text = stored.setting(key, value, ascii_only=not is_unicode).text
        if len(text) > len(document.text) and len(document.encoding.encode(text)) > FILE_BYTES:
            raise ToolError(f"{_FILE} would be over {size(FILE_BYTES)}." + advice("clear_memory makes room."))
        plan.update(document, text)
    return plan.receipt


def _require(key: str, values: dict[str, Any]) -> None:
    if key not in values:
        hint = did_you_mean(key, list(values)[:2000], 0.6) or advice("list_memories shows the keys.")
        raise ToolError(f"Nothing is stored under '{shorten(key)}'.{hint}")
