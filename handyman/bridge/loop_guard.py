"""Notices a model that makes one call again and again."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from handyman.bridge.public_types import CallRecord

# Each call of undo_edit goes one step further back, so repeating it is no mistake.
_MEANT_TO_REPEAT = {"undo_edit"}


@dataclass
class _Seen:
    record: CallRecord
    warned_in: int | None = None


class Repeats:
    """The calls of one prompt since the last one that may have changed something."""

    def __init__(self) -> None:
        self._seen: dict[str, _Seen] = {}
        self.distinct: list[CallRecord] = []
        """This lists every call of the prompt that was not a repeat."""
        self.stuck_on: str | None = None
        """This names the tool whose call was repeated even after a warning."""

    def earlier(self, name: str, arguments: Mapping[str, Any]) -> CallRecord | None:
        seen = self._seen.get(_key(name, arguments))
        return seen.record if seen and name not in _MEANT_TO_REPEAT else None

    def is_repeat(self, record: CallRecord, *, changes: bool, round_number: int) -> bool:
        """Record a call, and return True if it is a repeat. One with a new result, as in polling, is not."""
        key = _key(record.name, record.arguments)
        seen = self._seen.get(key)
        if seen is None or seen.record.result != record.result:
            if changes:
                self._seen.clear()
            self._seen[key] = _Seen(record)
            self.distinct.append(record)
            return False
        # Within one reply, the model cannot have seen the warning yet.
        if seen.warned_in is not None and seen.warned_in < round_number:
            self.stuck_on = record.name
        seen.warned_in = round_number
        return True


def _key(name: str, arguments: Mapping[str, Any]) -> str:
    return json.dumps([name, arguments], sort_keys=True)
