"""Translates a child's tools and results, so that nothing malformed gets through to a client."""

import logging
import re
from collections.abc import Iterable, Mapping
from typing import Any

from handyman import content
from handyman.content import Block, Failure
from handyman.registry.manifest import CHILDREN, Tool, parse_tool
from handyman.registry.portable_schema import portable_schema
from handyman.text.clip import clip_json, clip_text
from handyman.text.wording import shorten

log = logging.getLogger(__name__)

_HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
_NAME_CHARS = 120
_DESCRIPTION_CHARS = 4000
_LEAST_CHARS = 200
# Each kind of block has these required and optional fields, which are all strings.
_FIELDS = {
    "text": (("text",), ()),
    "image": (("data", "mimeType"), ()),
    "audio": (("data", "mimeType"), ()),
    "resource_link": (("uri", "name"), ("title", "description", "mimeType")),
}


def translate_tools(prefix: str, entries: Iterable[Any]) -> tuple[Tool, ...]:
    tools: dict[str, Tool] = {}
    seen: set[str] = set()
    for entry in entries:
        remote = entry.get("name") if isinstance(entry, dict) else None
        if not isinstance(remote, str) or not remote or remote in seen:
            log.warning("One of the tools %s* is left out: it has no name of its own.", prefix)
            continue
        seen.add(remote)
        name = (prefix + re.sub(r"[^A-Za-z0-9_.-]", "_", remote))[:_NAME_CHARS]
        if name in tools:
            name += f"_{len(seen)}"
        description, hints = entry.get("description"), entry.get("annotations")
        hints = hints if isinstance(hints, dict) else {}
        ours = {
            "name": name,
            "description": shorten(description.strip(), _DESCRIPTION_CHARS)
            if isinstance(description, str)
            else "",
            "inputSchema": portable_schema(entry.get("inputSchema")),
            "annotations": {hint: hints[hint] for hint in _HINTS if isinstance(hints.get(hint), bool)},
            "remote": remote,
        }
        tools.setdefault(name, parse_tool(ours, CHILDREN))
    return tuple(tools.values())


def translate_result(result: Mapping[str, Any], max_chars: int) -> object:
    """Return the child's result in the form that a handler of ours would return."""
    given = result.get("content") or []
    items = given if isinstance(given, list) else [given]
    # The registry caps text blocks. Embedded files share one cap here.
    files = sum(isinstance(item, dict) and item.get("type") == "resource" for item in items)
    blocks = [_block(item, max(_LEAST_CHARS, max_chars // max(1, files))) for item in items]
    # Clients drop structuredContent, so it must not be the only place of the answer.
    if result.get("structuredContent") is not None and not any(map(_has_text, blocks)):
        blocks.append(content.text(clip_json(result["structuredContent"], max_chars)))
    if result.get("isError"):
        return Failure(blocks or "The tool failed, and its server gave no reason.")
    return blocks or None


def _has_text(block: Block) -> bool:
    return block["type"] == "text" and bool(block["text"].strip())


def _block(item: Any, max_chars: int) -> Block:
    kind = str(item.get("type")) if isinstance(item, dict) else ""
    if kind in _FIELDS and (fields := _strings(item, *_FIELDS[kind])):
        return Block(type=kind, **fields)
    if kind == "resource" and isinstance(body := item.get("resource"), dict):
        if fields := _strings(body, ("uri", "text"), ("mimeType",)):
            return Block(type=kind, resource=fields | {"text": clip_text(fields["text"], max_chars)})
        if fields := _strings(body, ("uri", "blob"), ("mimeType",)):
            return Block(type=kind, resource=fields)
    return content.text(item if isinstance(item, str) else clip_json(item, max_chars))


def _strings(item: Mapping[str, Any], required: tuple[str, ...], optional: tuple[str, ...]) -> dict[str, str]:
    """Return the named fields that are strings, or nothing if a required one is not among them."""
    found = {key: item[key] for key in (*required, *optional) if isinstance(item.get(key), str)}
    return found if found.keys() >= set(required) else {}
