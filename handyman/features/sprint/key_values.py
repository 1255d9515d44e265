"""The key/value memory: a flat JSON object that people may edit too."""

from typing import Any

from handyman.errors import ToolError
from handyman.features.sprint.sprint_files import FILE_BYTES, read_text
from handyman.services import Services
from handyman.text.clip import compact_json
from handyman.text.jsonfile import JsonObject
from handyman.text.wording import did_you_mean, shorten, size
from handyman.workspace.editor import Editor
from handyman.workspace.paths import Workspace

FILE = "store/agent_memory.json"


class Memories:
    def __init__(self, services: Services) -> None:
        self._workspace = services.use(Workspace)
        self._editor = services.use(Editor)

    def all(self) -> dict[str, str]:
        values = JsonObject(FILE, read_text(self._workspace, FILE) or "").values
        return {
            key: value if isinstance(value, str) else compact_json(value) for key, value in values.items()
        }

    def get(self, key: str) -> str:
        values = self.all()
        _require(key, values)
        return values[key]

    def store(self, tool: str, key: str, value: str) -> str:
        """Store a value under a key, and return the edit's receipt."""
        if not key.strip():
            raise ToolError("key is empty. Give a short name by which to recall the value.")
        return self._change(tool, key, value)

    def clear(self, tool: str, key: str) -> str:
        """Remove a key, and return the edit's receipt."""
        return self._change(tool, key, None)

    def _change(self, tool: str, key: str, value: str | None) -> str:
        path = self._editor.target(FILE)
        with self._editor.editing(tool, path) as plan:
            document = plan.read_or_new(path)
            stored = JsonObject(FILE, document.text)
            if value is None:
                _require(key, stored.values)
                text = stored.without(key).text
            else:
                # A legacy encoding cannot hold every character, but it can hold JSON's escapes.
                is_unicode = document.encoding.codec.startswith("utf")
                text = stored.setting(key, value, ascii_only=not is_unicode).text
            if len(text) > len(document.text) and len(document.encoding.encode(text)) > FILE_BYTES:
                raise ToolError(f"{FILE} would be over {size(FILE_BYTES)}. clear_memory makes room.")
            plan.update(document, text)
        return plan.receipt


def _require(key: str, values: dict[str, Any]) -> None:
    if key not in values:
        advice = did_you_mean(key, list(values)[:2000], 0.6) or " list_memories shows the keys."
        raise ToolError(f"Nothing is stored under '{shorten(key)}'.{advice}")
