"""Asks the model for corrected code alone, and keeps a change only if the test then fares better.

Offered tools, a small model seldom finds the bug, and often bends the test. Shown only the failure and its
function, the same model mostly corrects it.

Invariant: all that runs or changes is a call of an offered tool, so the user sees it, and is asked as usual.
"""

import re
import textwrap
from collections.abc import Sequence
from typing import Any

from handyman.bridge.aside import Aside
from handyman.bridge.calls import Caller
from handyman.bridge.public_types import CallRecord, Observer
from handyman.bridge.repair.rewrite import merged
from handyman.bridge.repair.run import Run
from handyman.bridge.toolkit import Toolkit
from handyman.features.code.symbols import Symbol
from handyman.features.debugging.suspects import tests_meant
from handyman.features.debugging.trace import Source, command_for, parsed
from handyman.features.llm.messages import ToolCall
from handyman.runtime.threads import in_thread
from handyman.services import Services
from handyman.text import intents
from handyman.text.wording import joined

_TOOLS = ("run_command", "replace_in_file", "undo_edit")
# A wrong fix may loop for ever, and must end before it would go on as a job.
_TEST_SECONDS = 45
_ORDERS = (
    "Reply with only the corrected function, in a code block.",
    "Say in one sentence what the bug is. Then give the corrected function in a code block.",
)
_RECEIPT = re.compile(r".*\(edit (\d+)")


class Repair:
    def __init__(self, services: Services, toolkit: Toolkit, observer: Observer, request: str) -> None:
        self._services = services
        self._toolkit = toolkit
        self._observer = observer
        self._request = request
        self._best: Run | None = None
        self.edits: list[CallRecord] = []
        """These are the edits that stand."""

    async def attempt(self, aside: Aside, replies: int) -> list[CallRecord]:
        """Try for up to so many replies. Return the edits that stand, and the test's run after them."""
        is_wanted = intents.asks_to_pass_test(self._request) and all(map(self._toolkit.find, _TOOLS))
        if not is_wanted or not (run := await self._failing_run()):
            return []
        misses = 0
        while replies and misses < len(_ORDERS) and (blamed := await run.trace.blamed(self._services)):
            self._best, replies = run, replies - 1
            code = "\n\n".join(textwrap.dedent(source.of(symbol)) for source, symbol in blamed)
            blocks = await aside.ask(
                "You fix bugs.",
                f"{self._request}\n\nThe test says:\n```\n{run.trace.summary}\n```\n\n"
                f"The test is right. This code has the bug:\n```\n{code}\n```\n\n{_ORDERS[misses]}",
            )
            edits = await self._apply(blocks, blamed)
            if edits and (after := await self._run(run.test)).improves_on(run):
                self._best = run = after
                self.edits += edits
                misses = 0
            else:
                await self._take_back(edits)
                misses += 1
        return [*self.edits, run.record] if self._best else []

    async def conclude(self, later: Sequence[CallRecord]) -> str:
        """Check the edits that the model went on to make by itself. Return what the user must know."""
        if not (self._best and self._best.trace.places):
            return ""
        test, edits = self._best.test, list(filter(_edit_id, later))
        may_differ = edits or any(record.name == "run_command" for record in later)
        now = await parsed(self._services, test.path)
        if not now or set(test.text.split("\n")) - set(now.text.split("\n")):
            verdict = f"The model changed {test.path} itself"
        elif may_differ and (run := await self._run(test)).improves_on(self._best):
            return f"{test.path} still fails, but in fewer places." if run.trace.places else ""
        else:
            verdict = f"{test.path} still fails"
        undone = await self._take_back(edits)
        return f"{verdict}, so the edits of {joined(undone)} were taken back." if undone else f"{verdict}."

    async def _failing_run(self) -> Run | None:
        for path in await in_thread(tests_meant, self._services, self._request):
            test = await parsed(self._services, path)
            if test and command_for(test.path, test.text) and not (run := await self._run(test)).passed:
                return run
        return None

    async def _apply(
        self, blocks: Sequence[str], blamed: Sequence[tuple[Source, Symbol]]
    ) -> list[CallRecord]:
        """Edit the declarations that were shown, and that the reply has in another form."""
        edits = []
        # Where a model thinks aloud, its last version of a declaration is the one that it means.
        code = "\n".join(map(textwrap.dedent, blocks))
        versions_in = {
            path: await parsed(self._services, path, code) for path in {source.path for source, _ in blamed}
        }
        for source, shown in blamed:
            if not (given := versions_in[source.path]):
                continue
            versions = {symbol.name: given.of(symbol) for symbol in given.symbols}
            for symbol in source.symbols:
                is_part = symbol is shown if shown.kind != "class" else symbol.parents[-1:] == (shown.name,)
                if is_part and symbol.kind != "class" and symbol.name in versions:
                    old = source.of(symbol)
                    if (new := merged(old, versions[symbol.name])) != old:
                        edits.append(
                            await self._call("replace_in_file", path=source.path, old_text=old, new_text=new)
                        )
        return list(filter(_edit_id, edits))

    async def _run(self, test: Source) -> Run:
        return Run(
            test,
            await self._call("run_command", command=command_for(test.path, test.text), timeout=_TEST_SECONDS),
        )

    async def _take_back(self, edits: Sequence[CallRecord]) -> list[str]:
        """Undo the edits, and return the paths of those that were undone."""
        undone = [
            _path(edit)
            for edit in reversed(edits)
            if (await self._call("undo_edit", edit_id=_edit_id(edit))).ok
        ]
        return sorted(set(undone))

    async def _call(self, tool: str, **arguments: Any) -> CallRecord:
        # Each call has its own caller, since a repeated run is no sign of being stuck here.
        caller = Caller(self._toolkit, self._observer, self._request)
        return (await caller.call(ToolCall(tool, arguments), 0))[0]


def _edit_id(record: CallRecord) -> str:
    found = _RECEIPT.match(record.result)
    return found[1] if found and record.ok and _path(record) else ""


def _path(record: CallRecord) -> str:
    return str(record.arguments.get("path") or record.arguments.get("src") or "")
