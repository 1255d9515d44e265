"""Commands that run in the background. They belong to this server process, and end with it."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from handyman.content import Failure
from handyman.errors import ToolError
from handyman.sandbox import report
from handyman.sandbox.process import Outcome, Run
from handyman.sandbox.runner import Command, Sandbox
from handyman.services import Services
from handyman.text.wording import shorten

Conclusion = Callable[[Outcome], Awaitable[object]]
"""Gives what the tool would have answered, had it waited."""

_FINISHED_KEPT = 32


@dataclass
class Job:
    id: str
    title: str
    run: Run
    conclusion: Conclusion | None = None
    read: tuple[int, int] = (0, 0)
    """How much of stdout and stderr the model has seen."""

    @property
    def outcome(self) -> Outcome | None:
        return self.run.ended.result() if self.run.ended.done() else None

    @property
    def state(self) -> str:
        if self.outcome is None:
            return f"Running for {time.monotonic() - self.run.started:.0f} s."
        return report.verdict(self.outcome)

    async def wait(self, seconds: float | None) -> None:
        """Cancelling this leaves the job running."""
        await asyncio.wait([self.run.ended], timeout=seconds)

    async def news(self, limit: int) -> object:
        """The state, and the output that has come since the last look."""
        outcome = self.outcome
        if outcome and self.conclusion and outcome.ending != "stopped":
            return await self.conclusion(outcome)
        stdout, stderr = self.run.stdout.since(self.read[0]), self.run.stderr.since(self.read[1])
        self.read = (self.read[0] + len(stdout), self.read[1] + len(stderr))
        output = report.both_outputs(stdout, stderr, limit) or "No new output."
        text = f"Job: {self.id}\n{self.state}\n{output}\n{report.advice(outcome) if outcome else ''}".rstrip()
        return Failure(text) if outcome and not outcome.ok and outcome.ending != "stopped" else text


class Jobs:
    def __init__(self, services: Services) -> None:
        self._sandbox = services.use(Sandbox)
        self._jobs: dict[str, Job] = {}

    async def start(self, title: str, command: Command, conclusion: Conclusion | None = None) -> str:
        """Gives the answer for the model."""
        run = self._sandbox.start(command)
        await run.launched()
        # Random, so that an id from before a restart does not name another job.
        job = Job(f"j{secrets.token_hex(3)}", shorten(" ".join(title.split())), run, conclusion)
        for finished in [old for old in self._jobs.values() if old.outcome][:-_FINISHED_KEPT]:
            del self._jobs[finished.id]
        self._jobs[job.id] = job
        return f"Job: {job.id}\nStarted. get_job gives its output, and stop_job ends it."

    def all(self) -> list[Job]:
        return list(self._jobs.values())

    def get(self, job_id: str) -> Job:
        job = self._jobs.get(job_id.removeprefix("Job:").strip())
        if job is None:
            known = f"The jobs are {', '.join(self._jobs)}." if self._jobs else "Jobs end with their server."
            raise ToolError(f"There is no job '{shorten(job_id)}'. {known}")
        return job
