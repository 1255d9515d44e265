"""The help that `handyman chat` gives a small model during one prompt."""

from collections.abc import Sequence
from contextlib import suppress

from handyman.bridge.aside import Aside
from handyman.bridge.calls import Caller
from handyman.bridge.context_window import Turn
from handyman.bridge.excuses import is_excuse
from handyman.bridge.first_look import Guess, guess_in
from handyman.bridge.next_step import next_step
from handyman.bridge.redraft import redrafted
from handyman.bridge.text_calls import Recovered
from handyman.bridge.toolkit import Toolkit
from handyman.errors import ToolError
from handyman.features import evident
from handyman.features.debugging.suspects import is_test, quoted_suspects
from handyman.features.llm import budget
from handyman.features.llm.messages import Message, ToolCall
from handyman.features.undo_order import edit_to_undo
from handyman.runtime.threads import in_thread
from handyman.services import Services
from handyman.text import intents
from handyman.workspace.window import READERS

LOOKS = ("read_file", "search_files")

_NOT_ONE_EDIT = (
    intents.speaks_of_renaming,
    intents.means_everywhere,
    intents.asks_to_pass_test,
)
_ONLY_CALL = "Answer only with the function call, in its tags."
_HAVE_ACCESS = "You do have access, through your tools. Do it yourself now: call a tool."


class Guide:
    def __init__(
        self, services: Services, toolkit: Toolkit, caller: Caller, aside: Aside, turns: Sequence[Turn]
    ) -> None:
        self._services = services
        self._toolkit = toolkit
        self._caller = caller
        self._aside = aside
        self._request = request = turns[-1].prompt
        # A question apart from the conversation cannot tell what "it" was.
        self._stands_alone = not (turns[:-1] and intents.points_back(request))
        is_other = any(test(request) for test in _NOT_ONE_EDIT)
        has_tools = all(map(toolkit.find, (*LOOKS, "replace_in_file")))
        self._may_redraft = self._stands_alone and has_tools and not is_other
        self._to_undo = ""
        self._suspects: dict[str, str] = {}
        self._was_nudged = False
        self._has_spared_test = False

    async def prompt(self, room: int) -> str:
        """Return the request, after the edit to undo or the code to fix."""
        if not (self._preface or self._caller.has_acted):
            self._to_undo = await in_thread(self._newest_edit)
            quotes = await in_thread(self._quotes)
            fits = budget.message_tokens([Message("user", "".join(quotes.values()))]) <= room // 3
            self._suspects = quotes if fits else {}
        return self._preface + self._request

    def push(self, reply: str) -> str:
        """Return what to tell a model that has not begun the work. It is told once."""
        words = "" if self._was_nudged or self._caller.has_acted else self._to_begin(reply)
        self._was_nudged |= bool(words)
        return words

    async def in_place_of(self, found: Recovered) -> ToolCall | None:
        """Return the call to make in place of a guess, or of a reply that gets no further."""
        calls, caller = found.calls, self._caller
        if calls and self._suspects and not self._has_spared_test and self._edits_test(calls[0]):
            # A small model bends the test to the bug. One that means it sends the edit again.
            self._has_spared_test = True
            return ToolCall("read_file", {"path": next(iter(self._suspects))})
        step = await in_thread(next_step, self._services, self._request, caller.distinct, calls)
        if step and self._toolkit.find(step.name):
            return step
        if caller.has_acted:
            return None
        if intents.only_asks(self._request):
            return await self._for_question(found)
        if self._has_looked and not self._may_redraft:
            return None
        guess = await self._guess(calls)
        is_idle = (not calls or caller.has_repeated) and intents.asks_for_change(self._request)
        if (guess or is_idle) and (edit := await self._redraft(guess)):
            return edit
        return guess.look if guess and not self._has_looked else None

    async def _for_question(self, found: Recovered) -> ToolCall | None:
        made = self._caller.distinct
        if not made:
            guess = await self._guess(found.calls) if self._stands_alone else None
            return guess.look if guess else None
        # A small model that has found the answer may go on calling. Without tools, it gives it.
        if made[-1].ok and made[-1].name in LOOKS and (found.garbled or any(map(self._is_made, found.calls))):
            self._caller.stuck_on = made[-1].name
        return None

    def _is_made(self, call: ToolCall) -> bool:
        given = self._toolkit.unwrapped(call.name, call.arguments)
        return any(given == (made.name, made.arguments) for made in self._caller.distinct)

    async def _guess(self, calls: Sequence[ToolCall]) -> Guess | None:
        if not calls:
            return None
        return await in_thread(guess_in, self._services, self._toolkit, calls[0], self._request)

    async def _redraft(self, guess: Guess | None) -> ToolCall | None:
        answered = [call for call in self._caller.distinct if call.ok]
        # What the model has learnt from elsewhere would be missing from the question.
        if not self._may_redraft or self._to_undo or any(call.name not in LOOKS for call in answered):
            return None
        self._may_redraft = False
        read = [str(call.arguments["path"]) for call in answered if call.name == "read_file"]
        path = guess.path if guess else "".join(read[-1:])
        is_append = guess is not None and guess.tool == "append_to_file"
        only_adds = is_append and not intents.speaks_of_updating(self._request)
        with suppress(ToolError):
            return await redrafted(self._services, self._aside, self._request, path, only_adds=only_adds)
        return None

    @property
    def _preface(self) -> str:
        return self._to_undo or "".join(self._suspects.values())

    @property
    def _has_looked(self) -> bool:
        return bool(self._caller.distinct or self._preface)

    def _edits_test(self, call: ToolCall) -> bool:
        name, arguments = self._toolkit.unwrapped(call.name, call.arguments)
        offer, path = self._toolkit.find(name), str((arguments or {}).get("path"))
        return bool(offer and not offer.tool.read_only and is_test(path) and self._toolkit.find("read_file"))

    def _to_begin(self, reply: str) -> str:
        request, called = self._request, {record.name for record in self._caller.distinct}
        unused = set(filter(self._toolkit.find, ("undo_edit", "run_command", "store_context"))) - called
        if self._to_undo and "undo_edit" in unused:
            return f"You have not taken it back yet. Call undo_edit. {_ONLY_CALL}"
        if "run_command" in unused:
            order = evident.as_order(evident.start_of_script(self._services, request))
            if order or intents.asks_for_run(request):
                return f"You have not run it yet. {order or 'Call run_command.'} {_ONLY_CALL}"
        if intents.asks_to_remember(request) and "store_context" in unused:
            return f"You have not stored that yet. Call store_context. {_ONLY_CALL}"
        if self._has_looked and intents.asks_for_change(request):
            # A small model would rather change the test that it has just seen.
            where = f" The fault is probably in {' or '.join(self._suspects)}." if self._suspects else ""
            return f"You have not changed any file yet.{where} Make the change. {_ONLY_CALL}"
        return _HAVE_ACCESS if is_excuse(reply) else ""

    def _newest_edit(self) -> str:
        edit = edit_to_undo(self._services, self._request) if self._toolkit.find("undo_edit") else None
        return f"undo_edit takes back your last change, which is {edit.label}.\n\n" if edit else ""

    def _quotes(self) -> dict[str, str]:
        """Quote the code to fix. Where the request names no file, a failed test or a search may."""
        if not (intents.asks_for_fix(self._request) and any(map(self._toolkit.find, READERS))):
            return {}
        # A refusal may list all of the project's files.
        results = (call.result for call in self._caller.distinct if call.ok or call.name == "run_command")
        return quoted_suspects(self._services, "\n".join([self._request, *results]))
