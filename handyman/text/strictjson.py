"""JSON that a person wrote. Python's own reading would drop the first of two equal keys in silence."""

import json
from collections import Counter
from typing import Any, NoReturn

from handyman.text.wording import shorten


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        key, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise ValueError(f'"{shorten(key)}" is given twice')
    return members


def _refuse(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


DECODER = json.JSONDecoder(object_pairs_hook=_unique, parse_constant=_refuse)
