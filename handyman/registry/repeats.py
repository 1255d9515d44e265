"""Notices that a call has got the same answer twice in a row, as it does when a model is stuck."""

from handyman import content
from handyman.registry.results import Result, result_text

_AGAIN = "You sent this same call before, and got this same answer. Do not send it again."


class Repeats:
    def __init__(self) -> None:
        self._last: int | None = None

    def answer(self, name: str, arguments: object, result: Result, *, strict: bool) -> Result:
        """Return the result, with a plain word added if it is such a repeat.

        A success is often repeated on purpose, as in polling, so it counts only under `strict`.
        """
        # A program that joins the blocks of an answer in JSON could not parse it with a sentence added.
        counts = (strict or "isError" in result) and not result_text(result).startswith("{")
        key = hash(repr([name, arguments, result])) if counts else None
        is_repeat, self._last = key is not None and key == self._last, key
        return result | {"content": [*result["content"], content.text(_AGAIN)]} if is_repeat else result
