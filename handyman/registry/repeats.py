"""Notices that a call has failed twice in a row in the same way, as it does when a model is stuck."""

from handyman import content
from handyman.registry.results import Result

_AGAIN = "You sent this same call before, and got this same answer. Do not send it again."


class Repeats:
    def __init__(self) -> None:
        self._last: int | None = None

    def answer(self, name: str, arguments: object, result: Result) -> Result:
        """Return the result, with a plain word added if it is such a repeat."""
        failure = hash(repr([name, arguments, result])) if "isError" in result else None
        is_repeat, self._last = failure is not None and failure == self._last, failure
        return result | {"content": [*result["content"], content.text(_AGAIN)]} if is_repeat else result
