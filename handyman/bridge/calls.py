"""Runs the calls of one prompt. Whatever goes wrong with a call becomes its result."""

from dataclasses import replace
from typing import Any

from handyman.bridge.loop_guard import Repeats
from handyman.bridge.public_types import CallRecord, Observer
from handyman.bridge.toolkit import Offer, Toolkit
from handyman.errors import HandymanError, ToolError
from handyman.features.llm.messages import ToolCall
from handyman.registry.arguments import signature
from handyman.registry.results import result_text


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
            record, ran = CallRecord(name, given or {}, self._toolkit.why_not(name), False), False
        else:
            record, ran = await self._attempt(offer, given)
        changes = ran and offer is not None and not offer.tool.read_only
        if self.repeats.is_repeat(record, changes=changes, round_number=round_number):
            fate = "with the same result" if ran else "and it was not run this time"
            warning = f"You already made this call, {fate}. Answer the user, or do something else."
            record = replace(record, result=f"{record.result}\n{warning}")
        self._observer.called(record)
        return record

    async def _attempt(self, offer: Offer, given: dict[str, Any] | None) -> tuple[CallRecord, bool]:
        """Return the call's record, and whether the tool ran."""
        tool = offer.tool
        try:
            if given is None:
                problem = "its arguments are not one complete JSON object"
                raise ToolError(f"{tool.name} did not run: {problem}. Use {signature(tool)}.")
            arguments = offer.repaired(given)
            # A second run of a built-in tool would append the text or file the issue twice. Other tools
            # run again, because their repetition may be intended.
            earlier = self.repeats.earlier(tool.name, arguments)
            if earlier and offer.builtin and not tool.read_only:
                return earlier, False
            if tool.destructive and (objection := await self._observer.objection(tool.name, arguments)):
                return CallRecord(tool.name, arguments, objection, False), False
            result = await offer.run(given)
        except HandymanError as error:
            return CallRecord(tool.name, given or {}, str(error), False), False
        return CallRecord(tool.name, arguments, result_text(result), "isError" not in result), True
