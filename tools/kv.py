"""The tools that keep short values by key, in a JSON file in the workspace."""

from handyman.features.sprint.key_values import Memories
from handyman.services import Context
from handyman.text.paging import page
from handyman.text.wording import shorten


def store_memory(ctx: Context, key: str, value: str) -> str:
    return f"Stored ({ctx.use(Memories).store(ctx.tool, key, value)})."


def recall_memory(ctx: Context, key: str, start: int = 0) -> str:
    return page(ctx.use(Memories).get(key), start, ctx.max_chars) or "The value is empty."


def list_memories(ctx: Context, start: int = 0) -> str:
    values = ctx.use(Memories).all()
    rows = (f"{key}: {shorten(' '.join(value[:1000].split()))}" for key, value in values.items())
    return page("\n".join(rows), start, ctx.max_chars) or "No memories are stored."


def clear_memory(ctx: Context, key: str) -> str:
    return f"Cleared ({ctx.use(Memories).clear(ctx.tool, key)})."
