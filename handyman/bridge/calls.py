"""Runs the calls of one prompt, and notices a model that makes one call again and again."""

import json
from dataclasses import dataclass, replace
from typing import Any

from handyman.bridge.call_formats import SEPARATOR
from handyman.bridge.public_types import CallRecord, Observer
from handyman.bridge.toolkit import Offer, Toolkit
from handyman.errors import HandymanError, ToolError
from handyman.features.llm.messages import Image, ToolCall
from handyman.registry.arguments import signature
from handyman.registry.results import result_text

# Each call of undo_edit goes one step further back, so repeating it is no mistake.
_MEANT_TO_REPEAT = {"undo_edit"}
_FILE_TOOLSETS = ("files", "tidying")


@dataclass
class _Seen:
    record: CallRecord
    warned_in: int | None = None


class Caller:
    def __init__(self, toolkit: Toolkit, observer: Observer, prompt: str, *, may_edit: bool = True) -> None:
        self._prompt = prompt
        self._may_edit = may_edit
        self._toolkit = toolkit
        self._observer = observer
        self._seen: dict[str, _Seen] = {}
        """These are the calls since the last one that may have changed something."""
        self.distinct: list[CallRecord] = []
        """This lists every call of the prompt that was not a repeat."""
        self.stuck_on: str | None = None
        """This names the tool whose call was repeated even after a warning."""
        self.has_acted = False
        """This is true once a call that may change something has gone well, or the user has declined one."""

    @property
    def has_repeated(self) -> bool:
        return any(seen.warned_in is not None for seen in self._seen.values())

    async def call(self, call: ToolCall, round_number: int) -> tuple[CallRecord, list[Image]]:
        """Run a call, and return its record and its images. Whatever goes wrong becomes its result."""
        images: list[Image] = []
        name, given = self._toolkit.unwrapped(call.name, call.arguments)
        offer = self._toolkit.find(name)
        self._observer.calling(offer.tool.name if offer else name, given or {})
        if offer is None:
            record, ran = CallRecord(name, given or {}, self._toolkit.why_not(name), False), False
        else:
            record, ran = await self._attempt(offer, given, images)
        changes = ran and offer is not None and _may_have_changed(offer, ok=record.ok)
        self.has_acted |= changes and record.ok
        if self._is_repeat(record, changes=changes, round_number=round_number):
            fate = "with the same result" if ran else "and it was not run this time"
            warning = f"You already made this call, {fate}. Answer the user, or do something else."
            record = replace(record, result=f"{record.result}\n{warning}")
        self._observer.called(record)
        return record, images

    async def _attempt(
        self, offer: Offer, given: dict[str, Any] | None, images: list[Image]
    ) -> tuple[CallRecord, bool]:
        """Return the call's record, and whether the tool ran. Add the result's images to `images`."""
        tool = offer.tool
        try:
            if given is None:
                problem = "its arguments are not one complete JSON object"
                raise ToolError(f"{tool.name} did not run: {problem}. Use {signature(tool)}.")
            if token := self._stray_token(given):
                problem = f"an argument holds {token}, so a tag of the call is missing or misplaced"
                raise ToolError(
                    f"{tool.name} did not run: {problem}. Call it again, and close each argument."
                )
            arguments = offer.repaired(given)
            if not (self._may_edit or tool.read_only) and tool.toolset in _FILE_TOOLSETS:
                raise ToolError(
                    f"{tool.name} did not run: the user only asked a question. Answer it in words."
                )
            # A second run of a built-in tool would append the text or file the issue twice. Other tools
            # run again, because their repetition may be intended.
            seen = self._seen.get(_key(tool.name, arguments))
            if seen and offer.builtin and not tool.read_only and tool.name not in _MEANT_TO_REPEAT:
                return seen.record, False
            if tool.destructive and (objection := await self._observer.objection(tool.name, arguments)):
                self.has_acted = True
                return CallRecord(tool.name, arguments, objection, False), False
            result = await offer.run(given)
        except HandymanError as error:
            return CallRecord(tool.name, given or {}, str(error), False), False
        blocks = result["content"]
        images += [Image(b["mimeType"], b["data"]) for b in blocks if b["type"] == "image"]
        return CallRecord(tool.name, arguments, result_text(result), "isError" not in result), True

    def _stray_token(self, given: dict[str, Any]) -> str | None:
        """Return a token that a misread call left in its arguments. One that the model was shown is text."""
        tokens: list[str] = SEPARATOR.findall(json.dumps(given, ensure_ascii=False).replace('\\"', '"'))
        shown = [self._prompt, *(record.result for record in self.distinct if record.ok)]
        return next((token for token in tokens if not any(token in text for text in shown)), None)

    def _is_repeat(self, record: CallRecord, *, changes: bool, round_number: int) -> bool:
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


def _may_have_changed(offer: Offer, *, ok: bool) -> bool:
    """Of our own tools, only one that runs a command can have changed something when it fails."""
    runs_command = offer.tool.name == "shell_exec" or bool(offer.tool.entry.get("starts_jobs"))
    return not offer.tool.read_only and (ok or runs_command or not offer.builtin)


def _key(name: str, arguments: dict[str, Any]) -> str:
    return json.dumps([name, arguments], sort_keys=True)
