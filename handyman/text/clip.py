"""Cutting text and JSON to a size, and saying so."""

import json
from collections.abc import Iterable
from typing import Any

_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def clip_text(text: str, limit: int, advice: str = "Ask for less to see the rest.") -> str:
    """Return the first whole lines that fit in `limit`, and a notice of what was cut."""
    if len(text) <= limit:
        return text
    notice = "\n[Cut: {} more characters. {}]"
    kept = _whole_lines(text[: max(0, limit - len(notice.format(len(text), advice)))])
    return kept + notice.format(len(text) - len(kept), advice)


def clip_middle(head: str, tail: str, hidden: int, limit: int) -> str:
    """Return the start and end of a text within `limit`. `hidden` characters between them are gone."""
    total = len(head) + hidden + len(tail)
    if not hidden:
        head = tail = head + tail
        if total <= limit:
            return head
    notice = "\n[... {} characters cut ...]\n"
    room = max(0, limit - len(notice.format(total)))
    # The end gets more, since that is where a build gives its verdict.
    start = _whole_lines(head[: room * 2 // 5])
    end = _whole_lines(tail[::-1][: room - len(start)])[::-1]
    return start + notice.format(total - len(start) - len(end)) + end


def fitting(lines: Iterable[str], limit: int) -> list[str]:
    """Return the first of `lines` that fit in `limit` characters when joined by line breaks."""
    kept = []
    for line in lines:
        limit -= len(line) + 1
        if limit < 0:
            break
        kept.append(line)
    return kept


def compact_json(value: object) -> str:
    return _COMPACT.encode(value)


def clip_json(value: object, limit: int) -> str:
    """Return valid JSON within `limit`. Long strings and lists are cut, and each says so."""
    text = compact_json(value)
    if len(text) <= limit:
        return text
    best, low, high = compact_json({"cut": f"{len(text)} characters did not fit"}), 40, limit
    while low <= high:
        middle = (low + high) // 2
        attempt = compact_json(_shrunk(value, middle))
        if len(attempt) <= limit:
            best, low = attempt, middle + 1
        else:
            high = middle - 1
    return best


def _shrunk(value: Any, chars: int) -> Any:
    """Cut each string to `chars`, and each collection in proportion."""
    if isinstance(value, str):
        return clip_middle(value, "", 0, chars)
    if isinstance(value, list | tuple):
        kept = chars // 20
        rest = [f"[... {len(value) - kept} items cut ...]"] if len(value) > kept else []
        return [_shrunk(item, chars) for item in value[:kept]] + rest
    if isinstance(value, dict):
        # Keys are a result's structure, so they go last.
        kept = max(20, chars // 20)
        notice = {"...": f"{len(value) - kept} keys cut"} if len(value) > kept else {}
        return {key: _shrunk(item, chars) for key, item in list(value.items())[:kept]} | notice
    return value


def _whole_lines(text: str) -> str:
    """Drop the last, partial line, unless it is most of the text."""
    end = text.rfind("\n")
    return text[:end] if end >= len(text) // 2 else text
