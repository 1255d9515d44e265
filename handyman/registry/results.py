"""Turns what a handler returns into an MCP result of bounded size."""

import sys
from collections.abc import Sequence
from typing import Any

from handyman import content
from handyman.content import Block, Failure
from handyman.text.clip import clip_json, clip_text
from handyman.text.encoding import printable
from handyman.text.wording import count

Result = dict[str, Any]


def build_result(value: object, max_chars: int | None, notes: Sequence[str] = ()) -> Result:
    failed = isinstance(value, Failure)
    if isinstance(value, Failure):
        value = value.value
    parts = value if isinstance(value, list) and any(isinstance(item, Block) for item in value) else [value]
    room = sys.maxsize if max_chars is None else max_chars
    blocks = []
    left_out = 0
    for part in parts:
        if isinstance(part, Block) and part.get("type") != "text":
            blocks.append(part)
        elif room > 0:
            whole = _text(part["text"] if isinstance(part, Block) else part, room)
            blocks.append(content.text(printable(clip_text(whole, room))))
            room -= len(whole)
        else:
            left_out += 1
    if left_out:
        notes = [f"[Cut: {count(left_out, 'more text block')}. Ask for less to see the rest.]", *notes]
    # Notes get blocks of their own, so that a JSON result stays valid.
    blocks += [content.text(printable(note)) for note in notes]
    # One client reads any "error" in a result as a failure, so a success has no `isError` at all.
    return {"content": blocks, "isError": True} if failed else {"content": blocks}


def result_text(result: Result) -> str:
    """Return a result as plain text, for a terminal or a model without MCP."""
    return "\n".join(map(_block_text, result["content"]))


def _block_text(block: dict[str, Any]) -> str:
    text: str | None = block.get("resource", block).get("text")
    if text is not None:
        return text
    return f"[{block['type']}: {block['uri']}]" if "uri" in block else f"[{block['type']} content]"


def _text(value: object, room: int) -> str:
    if isinstance(value, str):
        return value
    return "Done." if value is None else clip_json(value, room)
