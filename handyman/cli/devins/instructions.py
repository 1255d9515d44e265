"""A tool as the instruction that AutoDev shows to its model."""

import re
from collections.abc import Mapping
from typing import Any

from handyman.text.clip import compact_json

_TAG = re.compile(r"<(?=/?(?:tool|devin)\b)", re.IGNORECASE)


def instruction(tool: Mapping[str, Any]) -> str:
    """Format an entry of a tool listing, so that its words cannot close an element or start a call."""
    schema = tool["inputSchema"]
    example = compact_json({"properties": schema["properties"], "required": schema.get("required", [])})
    example = _TAG.sub(r"\\u003c", example)
    description = _TAG.sub("&lt;", " ".join(tool["description"].split()))
    return (
        f"<tool>name: {tool['name']}, desc: {description}, example:\n"
        f"<devin>\n/{tool['name']}\n```json\n{example}\n```\n</devin>\n</tool>"
    )
