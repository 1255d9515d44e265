"""The tool loop, which asks the model, runs its calls, and asks again until it answers in words."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from handyman.bridge.aside import Aside
from handyman.bridge.call_formats import call_schema
from handyman.bridge.calls import Caller
from handyman.bridge.context_window import Turn, fit, settled, without_calls
from handyman.bridge.guide import LOOKS, Guide
from handyman.bridge.public_types import BridgeResult, CallRecord, Observer
from handyman.bridge.repair.repair import Repair
from handyman.bridge.reply_stream import Speech
from handyman.bridge.text_calls import Recovered, recover
from handyman.bridge.toolkit import Choice, Toolkit
from handyman.errors import ConfigError
from handyman.features.llm import budget
from handyman.features.llm.inquiries import can_see
from handyman.features.llm.messages import (
    ContextOverflowError,
    Image,
    Message,
    ModelError,
    RefusedError,
    Reply,
    Request,
    ToolCall,
    UnreadableCallError,
)
from handyman.features.llm.model_client import Endpoint, ModelClient
from handyman.features.orientation import instructions
from handyman.registry.manifest import Tool
from handyman.registry.registry import Registry
from handyman.runtime.threads import in_thread
from handyman.services import Services
from handyman.text import intents
from handyman.text.wording import count

SYSTEM_PROMPT = (
    "Use the tools when the request needs them, and never guess what one would return. "
    "File paths are relative. When you have what you need, answer briefly."
)
_GARBLED = (
    "That call cannot be read{}, so nothing ran. Answer only with that function call, whole and in its tags. "
    "In JSON, escape the quotes and backslashes in strings."
)
_IN_PROSE = "That call has not run. Answer only with that function call, in its tags, or answer without it."
_EMPTY = "Your reply was empty. Answer my request, or call a tool."
_CUT_OFF = (
    "The reply was cut off at the model's limit on length. Raise OLLAMA_NUM_CTX "
    "(and llama-server's -c with it), or ask for less at a time."
)
_TRY_ELSE = "Rephrase the request, or try a larger model."
_OVERFLOW_TRIES = 4
# Both Ollama and llama-server decode these.
_IMAGE_TYPES = ("image/png", "image/jpeg")


@dataclass(frozen=True)
class Options:
    tools: Choice
    max_rounds: int = 10
    system: str = SYSTEM_PROMPT
    guided: bool = False
    """Whether to tell the model about the project, and to nudge it once if it gives the work back."""

    def __post_init__(self) -> None:
        if self.max_rounds < 1:
            raise ConfigError("max_rounds (--max-rounds) must be at least 1.")


class Model:
    """The connection to the model's server. It is a service, so that conversations share it."""

    def __init__(self, services: Services) -> None:
        self.client = ModelClient(Endpoint.of(services.settings))

    async def aclose(self) -> None:
        await self.client.aclose()


class Conversation:
    """A chat that remembers its earlier prompts and answers. It takes one prompt at a time."""

    def __init__(self, services: Services, options: Options, observer: Observer | None = None) -> None:
        self._services = services
        self._settings = services.settings
        self._options = options
        self._observer = observer or Observer()
        self.turns: list[Turn] = []
        self._system = options.system
        self._needs_guide = options.guided
        self._room = budget.request_tokens(self._settings.ollama_num_ctx)

    async def run(self, prompt: str) -> BridgeResult:
        started = time.monotonic()
        result = BridgeResult()
        toolkit = await Toolkit.gather(self._services, self._options.tools)
        if self._needs_guide:
            # They stay as they are for the whole conversation, so that the model's server can keep its cache.
            view = self._services.use(Registry).view(self._options.tools.selection)
            about = await in_thread(instructions, self._services, view)
            self._system = f"{self._options.system}\n{about}".strip()
            self._needs_guide = False
        turn = Turn(prompt)
        self.turns.append(turn)
        try:
            await self._answer(turn, toolkit, result)
        finally:
            self.turns[-1:] = [settled(turn)] if turn.steps else []
        result.latency_ms = round((time.monotonic() - started) * 1000, 1)
        return result

    async def _answer(self, turn: Turn, toolkit: Toolkit, result: BridgeResult) -> None:
        aside = Aside(self._services.use(Model).client, self._settings, self._observer, result)
        repair = Repair(self._services, toolkit, self._observer, turn.prompt)
        try:
            if self._options.guided:
                for record in await repair.attempt(aside, self._options.max_rounds - 1):
                    answer = _answer_to(toolkit, record)
                    turn.steps.append([_calling([answer]), answer])
            await self._loop(
                turn, toolkit, result, aside if self._options.guided and not repair.edits else None
            )
        except ModelError as error:
            result.error = str(error)
        if verdict := await repair.conclude(result.tool_calls_made):
            self._observer.text(f"\n{verdict}")
            turn.steps.append([Message("assistant", verdict)])

    async def _loop(self, turn: Turn, toolkit: Toolkit, result: BridgeResult, aside: Aside | None) -> None:
        """Run rounds until the model answers. Raise ModelError if the run ends in any other way.

        With `aside`, the model is guided.
        """
        if not turn.prompt.strip():
            raise ModelError("The prompt is empty.")
        may_edit = not (aside and intents.only_asks(turn.prompt))
        caller = Caller(toolkit, self._observer, turn.prompt, may_edit=may_edit)
        guide = aside and Guide(self._services, toolkit, caller, aside, self.turns)
        reminded = must_call = False
        while result.rounds < self._options.max_rounds:
            if guide:
                turn.prompt = await guide.prompt(self._room)
            # A model that is stuck often has what it needs, and answers once it sees no call to copy.
            stuck_on = caller.stuck_on
            offered = [] if stuck_on else [offer.tool for offer in toolkit.offers.values()]
            turns = without_calls(self.turns, caller.distinct) if stuck_on else self.turns
            reply, found, reminder = await self._hear(turns, offered, toolkit, must_call=must_call)
            result.rounds += 1
            if instead := await guide.in_place_of(found) if guide and offered else None:
                found = Recovered("", (instead,))
            is_answer = found.text and not (found.calls or found.garbled)
            if guide and offered and is_answer and (push := await in_thread(guide.push, found.text)):
                turn.steps.append([Message("assistant", found.text), Message("user", push)])
                must_call = True
                continue
            # A small model's garbled call often runs on to the limit.
            must_call = bool(guide) and found.garbled and not reminded and reminder != _IN_PROSE
            if is_answer or (reply.cut_off and not (found.calls or must_call)):
                result.content = found.text
                if found.text:
                    turn.steps.append([Message("assistant", found.text)])
                if reply.cut_off:
                    raise ModelError(_CUT_OFF)
                return
            if stuck_on:
                raise ModelError(f"The model kept repeating the same call to {stuck_on}. {_TRY_ELSE}")
            must_call |= may_edit and instead is not None and instead.name in LOOKS
            if found.calls:
                await self._run_calls(found, reply.thinking, toolkit, caller, result)
            elif reminded:
                what = "a call that cannot be read" if found.garbled else "an empty reply"
                raise ModelError(f"The model gave {what} even after a reminder. {_TRY_ELSE}")
            else:
                turn.steps.append(
                    [Message("assistant", reply.text, thinking=reply.thinking), Message("user", reminder)]
                )
            reminded = not found.calls
        raise ModelError(
            f"The model had not answered after {count(result.rounds, 'round')}. "
            "Raise max_rounds (--max-rounds), or ask for less at a time."
        )

    async def _hear(
        self, turns: Sequence[Turn], offered: Sequence[Tool], toolkit: Toolkit, *, must_call: bool
    ) -> tuple[Reply, Recovered, str]:
        """Show the next reply. Return it, what it holds, and the reminder in case that is of no use."""
        try:
            reply, speech = await self._ask(turns, offered, toolkit, must_call=must_call)
        except UnreadableCallError as error:
            return Reply(""), Recovered("", garbled=True), _GARBLED.format(f" ({error})")
        found = recover(reply.text, toolkit.find)
        speech.finish(found.text)
        # Calls that run on to the limit are a small model's loop, and only the first was meant.
        most = 1 if self._options.guided and reply.cut_off else None
        if reply.calls:
            return reply, Recovered(found.text, reply.calls[:most]), ""
        found = found._replace(calls=found.calls[:most])
        # A call among words may be an example, so it must be sent alone before it changes anything.
        offers = (toolkit.find(call.name) for call in found.calls)
        if found.in_prose and any(offer and not offer.tool.read_only for offer in offers):
            return reply, Recovered(found.text, garbled=True), _IN_PROSE
        return reply, found, _GARBLED.format("") if found.garbled else _EMPTY

    async def _run_calls(
        self, found: Recovered, thinking: str, toolkit: Toolkit, caller: Caller, result: BridgeResult
    ) -> None:
        answers: list[Message] = []
        try:
            for call in found.calls:
                record, images = await caller.call(call, result.rounds)
                result.tool_calls_made.append(record)
                answers.append(_answer_to(toolkit, record, call.id))
                if images:
                    answers[-1] = await self._with_images(answers[-1], images)
                # A small model's later calls build on this one, and it copies them if they stay in view.
                if self._options.guided and not record.ok:
                    break
        finally:
            # Even after an interruption, the model must learn which of its calls have run.
            if answers:
                self.turns[-1].steps.append([_calling(answers, found.text, thinking), *answers])

    async def _with_images(self, answer: Message, images: list[Image]) -> Message:
        usable = all(image.mime_type in _IMAGE_TYPES for image in images)
        if usable and await can_see(self._services.use(Model).client, self._settings.ollama_model):
            return replace(answer, images=tuple(images))
        return replace(answer, content=f"{answer.content}\n[You cannot see this image.]")

    async def _ask(
        self, turns: Sequence[Turn], offered: Sequence[Tool], toolkit: Toolkit, *, must_call: bool
    ) -> tuple[Reply, Speech]:
        """Ask the model. Token counts are estimates, so retry with less if the server reports overflow."""
        client = self._services.use(Model).client
        room, tries = self._room, 1
        while True:
            request = self._request(turns, offered, room)
            if must_call and request.tools:
                request = replace(request, schema=call_schema(request.tools))
            speech = Speech(self._observer.text, toolkit.find)
            self._observer.waiting()
            try:
                reply = await client.chat(request, speech.add, self._observer.loading)
            except RefusedError:
                # Not every server takes a schema beside tools.
                if request.schema is None:
                    raise
                must_call = False
            except ContextOverflowError:
                if tries == _OVERFLOW_TRIES:
                    raise
                sent = budget.message_tokens(request.messages) + budget.tool_tokens(request.tools)
                room, tries = min(room, sent + budget.TEMPLATE_TOKENS) * 2 // 3, tries + 1
            else:
                self._room = room
                return reply, speech

    def _request(self, turns: Sequence[Turn], offered: Sequence[Tool], room: int) -> Request:
        prompt = turns[-1].prompt
        system = [Message("system", self._system)] if self._system else []
        room -= budget.TEMPLATE_TOKENS + budget.message_tokens(system)
        needed = budget.message_tokens([Message("user", prompt)])
        # A follow-up such as "and the other file?" needs the tools that the previous prompt used.
        steps = (step for turn in turns[-2:-1] for step in turn.steps)
        used = {call.name for step in steps for call in step[0].calls}
        tools = budget.pick_tools(offered, prompt, used, room - needed)
        if needed > room or (offered and not tools):
            raise ModelError(
                f"The prompt, of about {count(needed, 'token')}, does not fit in the model's context with "
                "a tool and a reply. Shorten it, or raise OLLAMA_NUM_CTX "
                f"(now {self._settings.ollama_num_ctx}; for llama-server, its -c too)."
            )
        messages = [*system, *fit(turns, room - budget.tool_tokens(tools))]
        return Request(
            self._settings.ollama_model, messages, tools, context_tokens=self._settings.ollama_num_ctx
        )


def _answer_to(toolkit: Toolkit, record: CallRecord, call_id: str = "") -> Message:
    name, arguments = toolkit.as_offered(record.name, record.arguments)
    # Mistral's template takes only ids of nine letters and digits.
    made = ToolCall(name, arguments, call_id or os.urandom(5).hex()[:9])
    return Message("tool", record.result, answers=made)


def _calling(answers: Sequence[Message], text: str = "", thinking: str = "") -> Message:
    """Return the model's message with the calls that these answer."""
    calls = tuple(answer.answers for answer in answers if answer.answers)
    return Message("assistant", text, calls, thinking=thinking)
