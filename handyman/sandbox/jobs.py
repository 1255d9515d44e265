"""Runs a command for a tool, in the foreground or as a job. Jobs belong to this process, and end with it.

Invariant: every running command is listed and can be stopped, also while its call still waits for it.
"""

import asyncio
import math
import secrets
import shlex
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from handyman import limits
from handyman.advice import advice
from handyman.content import Failure
from handyman.errors import ToolError
from handyman.sandbox import hints, summary
from handyman.sandbox.current_call import current_call
from handyman.sandbox.output import Output
from handyman.sandbox.process import Outcome, Run
from handyman.sandbox.runner import Command, Sandbox
from handyman.services import Progress, Services
from handyman.settings.schema import Settings
from handyman.text.wording import shorten

Conclusion = Callable[[Outcome], Awaitable[object]]
"""A conclusion turns an outcome into the tool's answer, whether or not the tool waited for it."""

_FINISHED_KEPT = 32
_POLL_SECONDS = 0.05
# A program is taken to have replied when it has been silent for so long, at a prompt or elsewhere.
_AT_PROMPT_SECONDS = 0.3
_SILENT_SECONDS = 3
_REPLY_SECONDS = 15


def time_limit(given: float | None, usual: float, background: bool) -> float:
    """Return the timeout in seconds. A job is for long work, so its default is the longest allowed."""
    return given or (limits.COMMAND_SECONDS if may_be_job(background) else usual)


def may_be_job(background: bool) -> bool:
    return background or current_call().hand_off > 0


@dataclass(frozen=True)
class Work:
    title: str
    command: Command
    conclusion: Conclusion | None = None
    """Without a conclusion, the answer is the exit code and `max_output` characters of output."""
    max_output: int = 5000
    quiet: bool = False
    """Whether to hide the output while the command runs."""
    exclusive: str = ""
    """The name of a lock: only one piece of work with this name runs at a time."""


class Job:
    def __init__(self, work: Work, run: Run, settings: Settings) -> None:
        # The id is random, so that one from before a restart does not name another job.
        self.id = f"j{secrets.token_hex(3)}"
        self.title = shorten(" ".join(work.title.split()))
        self.run = run
        self.foreground = True
        """True while the call that started it waits for its answer."""
        self.handed_off = False
        self._work = work
        self._settings = settings
        self._read = (0, 0)
        self._prompt = ""
        self._told: list[str] = []
        self._heard, self.port = 0, ""
        # The answer is made as soon as the run ends, because the next run replaces the reports it needs.
        self.answer = asyncio.create_task(self._conclude())

    @property
    def running(self) -> bool:
        return not self.run.ended.done()

    @property
    def outcome(self) -> Outcome | None:
        """How it ended. There is none while it runs, or if it could not be run."""
        return None if self.running or self.run.ended.exception() else self.run.ended.result()

    @property
    def state(self) -> str:
        if self.running:
            return f"Running for {time.monotonic() - self.run.started:.0f} s."
        return summary.verdict(self.outcome) if self.outcome else "Did not start."

    async def wait(self, seconds: float | None) -> None:
        """Wait up to `seconds` for the answer. Cancelling the wait leaves the job running."""
        await asyncio.wait([self.answer], timeout=seconds)

    async def wait_for(self, text: str, seconds: float) -> bool:
        """Wait up to `seconds` for `text` in the output that is still unread. Return whether it came."""

        def appeared() -> bool:
            unread = self._prompt + "\n".join(output.text() for output in self._unread())
            return text.casefold() in unread.casefold()

        await self._watch(seconds, lambda: 0 if appeared() else math.inf)
        return appeared()

    async def wait_for_reply(self) -> None:
        def silence() -> float:
            at_prompt = self._unread()[0].text().rpartition("\n")[2].strip()
            return _AT_PROMPT_SECONDS if at_prompt else _SILENT_SECONDS

        await self._watch(current_call().within(_REPLY_SECONDS), silence)

    def type(self, line: str) -> None:
        if not self.running:
            raise ToolError(f"Job {self.id} has ended, so nothing was typed." + advice("get_job says how."))
        if self._work.command.streams != "terminal":
            raise ToolError(f"Job {self.id} takes no input. Start it again with interactive=true.")
        self.run.type(line)
        self._prompt = ""

    def report(self) -> None:
        """Have the current call's answer end with the remarks on this job. While it runs, each comes once."""
        remarks = list(self.run.trail.remarks)
        current_call().remarks += [r for r in remarks if not self.running or r not in self._told]
        self._told = remarks

    async def news(self) -> object:
        """Return the job's state, and the output that has come since the last call."""
        outcome = self.outcome
        if not self.running:
            answer = await asyncio.shield(self.answer)
            self.report()
            if outcome is None or (self._work.conclusion and outcome.ending != "stopped"):
                return answer
        else:
            self.report()
            if self._work.quiet:
                return f"Job: {self.id}\n{self.state}\nNo verdict yet."
        stdout, stderr = self._unread()
        self._read = (self._read[0] + len(stdout), self._read[1] + len(stderr))
        self._prompt = (self._prompt + stdout.text()).rpartition("\n")[2][-200:]
        output = summary.both_outputs(stdout, stderr, self._work.max_output) or "No new output."
        text = f"Job: {self.id}\n{self.state}\n{output}"
        return Failure(text) if outcome and not outcome.ok and outcome.ending != "stopped" else text

    def is_ready_to_serve(self) -> bool:
        """True if it may be handed off, listens on a known port, and was silent since the last asking."""
        heard, self._heard = self._heard, self.run.stdout.total
        if heard == self._heard and current_call().hand_off and not self._work.quiet:
            self.port = hints.announced_port(output := self.run.stdout.since(0))
            # Tests and build daemons listen too, but they print other things.
            if (not heard or hints.says_ready(output)) and len(ports := self.run.ports()) == 1:
                self.port = str(ports[0])
        return bool(self.port)

    def how_to_wait(self) -> list[str]:
        """Return the call that waits on, unless the job has ended or is not one to wait for."""
        if not self.running or not (self.handed_off or self._work.quiet):
            return []
        if self.port:
            return ["It is a server, and keeps running."]
        rest = "" if self.handed_off and current_call().hand_off else " and wait_seconds"
        return [f"To wait for its end, call get_job with job_id {self.id}{rest}."]

    def how_to_request(self) -> str:
        """Return the call that reaches the server, after a space."""
        return advice(f'To request it, call run_command with command="{self.curl()}".')

    def curl(self, route: str = "") -> str:
        # A plain `curl -s` of a page that is not there looks like an empty success.
        return f"curl -fsS {shlex.quote(f'localhost:{self.port}{route}')}"

    def _unread(self) -> tuple[Output, Output]:
        return self.run.stdout.since(self._read[0]), self.run.stderr.since(self._read[1])

    async def _watch(self, seconds: float, silence: Callable[[], float]) -> None:
        """Wait up to `seconds` for the end, or for the silence that `silence` asks for after each output."""
        deadline, seen, enough = time.monotonic() + seconds, -1, math.inf
        while not self.answer.done() and (now := time.monotonic()) < deadline:
            if seen != (seen := self.run.stdout.total + self.run.stderr.total):
                enough = now + silence()
            if now >= enough:
                return
            await self.wait(_POLL_SECONDS)

    async def _conclude(self) -> object:
        try:
            outcome = await asyncio.shield(self.run.ended)
            outcome.trail.remarks[:0] = filter(None, self._hints(outcome))
            if self._work.conclusion and outcome.ending != "stopped":
                return await self._work.conclusion(outcome)
        except ToolError as error:
            return Failure(str(error))
        text = summary.describe(outcome, self._work.max_output)
        return text if outcome.ok else Failure(text)

    def _hints(self, outcome: Outcome) -> list[str]:
        script, settings, quiet = self._work.command.script, self._settings, self._work.quiet
        found = [] if quiet else [hints.on_processes(script, outcome, is_job=not self.foreground)]
        # A pipe after git hides its exit code.
        if settings.sandbox and outcome.ending == "exited" and (not outcome.ok or "git " in script):
            # A test's log is full of the errors that it provokes on purpose.
            general = "" if quiet or outcome.ok else hints.on_isolation(script, outcome, settings)
            found.append(hints.on_git(script, outcome, settings) or general)
        return found


class Jobs:
    def __init__(self, services: Services) -> None:
        self._settings = services.settings
        self._sandbox = services.use(Sandbox)
        self._jobs: dict[str, Job] = {}
        self._finished: deque[str] = deque()
        self._exclusive: dict[str, Job] = {}

    async def aclose(self) -> None:
        answers = [job.answer for job in self._jobs.values()]
        for answer in answers:
            answer.cancel()
        await asyncio.gather(*answers, return_exceptions=True)

    async def perform(self, work: Work, background: bool, progress: Progress) -> object:
        """Run the work and return its answer, or its job's id if it is in the background or handed off."""
        self.require_free(work.exclusive)
        call, venv = current_call(), self._settings.sandbox_venv
        command = work.command
        if not work.quiet:
            command = replace(command, venv=call.venv if venv is None else venv)
        job = self._list(work, self._sandbox.start(command))
        if work.exclusive:
            self._exclusive[work.exclusive] = job
        try:
            if background:
                await job.run.launched()
            elif await job.run.ends_within(call.within(math.inf), progress, job.is_ready_to_serve):
                answer = await job.answer
                job.report()
                # A refusal to start is raised, so that a missing folder is answered as any missing path is.
                job.run.ended.result()
                return answer
            job.foreground, job.handed_off, job.run.trail.is_job = False, not background, True
        finally:
            job.answer.add_done_callback(lambda _: self._retire(job))
        if command.streams == "terminal":
            await job.wait_for_reply()
            call.remarks += [advice("send_to_job types a line.").strip()] if job.running else []
        elif background:
            job.report()
            gives = "verdict" if work.quiet else "output"
            return f"Job: {job.id}\nStarted." + advice(
                f"get_job gives its {gives}, and stop_job ends it.",
                f"No tool here gives its {gives}. To see that, run it in the foreground.",
            )
        call.remarks += job.how_to_wait()
        return await job.news()

    def require_free(self, exclusive: str) -> None:
        other = self._exclusive.get(exclusive)
        if other and not other.answer.done():
            by_id = [f"Wait for job {other.id} with get_job, or end it with stop_job."]
            wait = advice(*() if other.foreground else by_id, "Call again when it has answered.")
            raise ToolError(f"{exclusive} is busy with '{other.title}', and does one run at a time.{wait}")

    def all(self) -> list[Job]:
        """Return every running command and the last finished jobs, in order of starting."""
        listed = {job.run for job in self._jobs.values()}
        # A toolbox may run a command without us.
        for run, command in self._sandbox.running.items():
            if run not in listed and command.is_listed:
                self._adopt(run, command)
        return list(self._jobs.values())

    def servers(self) -> list[Job]:
        return [job for job in list(self._jobs.values()) if job.port and job.running]

    def get(self, job_id: str) -> Job:
        job = self._jobs.get(job_id.removeprefix("Job:").strip())
        if job is None:
            known = f"The jobs are {', '.join(self._jobs)}." if self._jobs else "Jobs end with their server."
            raise ToolError(f"There is no job '{shorten(job_id)}'. {known}")
        return job

    def _list(self, work: Work, run: Run) -> Job:
        job = Job(work, run, self._settings)
        self._jobs[job.id] = job
        return job

    def _adopt(self, run: Run, command: Command) -> None:
        job = self._list(Work(command.script, command, quiet=True), run)
        job.answer.add_done_callback(lambda _: self._retire(job))

    def _retire(self, job: Job) -> None:
        if job.foreground:
            del self._jobs[job.id]
            return
        self._finished.append(job.id)
        if len(self._finished) > _FINISHED_KEPT:
            del self._jobs[self._finished.popleft()]
