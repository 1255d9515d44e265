"""Runs the calls of one prompt. Whatever goes wrong with a call becomes its result."""

from dataclasses import dataclass, replace
from typing import Any

from handyman.bridge.loop_guard import Repeats
from handyman.bridge.public_types import CallRecord, Observer
from handyman.bridge.toolkit import Offer, Toolkit
from handyman.errors import HandymanError
from handyman.features.llm.messages import ToolCall
from handyman.registry.arguments import signature
from handyman.registry.results import result_text


@dataclass(frozen=True)
class _Attempt:
    record: CallRecord
    ran: bool = False


class Caller:
    def __init__(self, toolkit: Toolkit, observer: Observer) -> None:
        self._toolkit = toolkit
        self._observer = observer
        self.repeats = Repeats()

    async def call(self, call: ToolCall, round_number: int) -> CallRecord:
        name, given = self._toolkit.unwrapped(call.name, call.arguments)
        offer = self._toolkit.find(name)
        self._observer.calling(offer.tool.name if offer else name, given or {})
        if offer is None:
            attempt = _Attempt(CallRecord(name, given or {}, self._toolkit.why_not(name), False))
        else:
            attempt = await self._attempt(offer, given)
        record = attempt.record
        changes = attempt.ran and offer is not None and not offer.tool.read_only
        if self.repeats.is_repeat(record, changes=changes, round_number=round_number):
            fate = "with the same result" if attempt.ran else "and it was not run this time"
            warning = f"You already made this call, {fate}. Answer the user, or do something else."
            record = replace(record, result=f"{record.result}\n{warning}")
        self._observer.called(record)
        return record

    async def _attempt(self, offer: Offer, given: dict[str, Any] | None) -> _Attempt:
        tool = offer.tool

        def refused(arguments: dict[str, Any], reason: str) -> _Attempt:
            return _Attempt(CallRecord(tool.name, arguments, reason, False))

        if given is None:
            problem = "its arguments are not one complete JSON object"
            return refused({}, f"{tool.name} did not run: {problem}. Use {signature(tool)}.")
        try:
            arguments = offer.repaired(given)
            # A second run would append the text or file the issue twice. Of others' tools we cannot tell.
            if (
                offer.builtin
                and not tool.read_only
                and (earlier := self.repeats.earlier(tool.name, arguments))
            ):
                return _Attempt(earlier)
            if tool.destructive and (objection := await self._observer.objection(tool.name, arguments)):
                return refused(arguments, objection)
            result = await offer.run(given)
        except HandymanError as error:
            return refused(given, str(error))
        return _Attempt(CallRecord(tool.name, arguments, result_text(result), "isError" not in result), True)
