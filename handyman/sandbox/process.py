"""One running program: its output, its deadline and its end.

Invariant: once `ended` is done, none of its processes is left. In the sandbox the kernel sees to that,
since killing a PID namespace's init kills all in it.
"""

import asyncio
import errno
import math
import os
import re
import select
import subprocess
import termios
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import IO, Literal

from handyman.errors import ToolError
from handyman.runtime.threads import in_thread
from handyman.sandbox.command import Launch, Streams
from handyman.sandbox.output import Capture, Output
from handyman.sandbox.process_tree import Caps, give_way, kill_group, kill_tree, listening_ports
from handyman.sandbox.trail import Trail
from handyman.services import Progress, no_progress

_PROGRESS_SECONDS = 3.0
_TICK_MILLISECONDS = 100
_WATCH_SECONDS = 0.25
_ROWS_AND_COLUMNS = (50, 200)
# A terminal silently drops what a line has beyond 4,095 bytes.
_TYPED_BYTES = 4000
_KEYS = {"^C": "\x03", "^D": "\x04"}

Ending = Literal["exited", "timeout", "stopped"]
Spawn = Callable[[ExitStack, Trail], subprocess.Popen[bytes]]
"""A spawn starts the program. Its stack is closed after the program ends, and before the run is over."""


def popen(launch: Launch, streams: Streams = "apart") -> subprocess.Popen[bytes]:
    """Start the program in a session of its own. On a terminal, `stdin` and `stdout` are our end of that."""

    def start(stdin: int, stdout: int, stderr: int) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            launch.argv,
            cwd=launch.cwd,
            env=launch.environment,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            bufsize=0,
            pass_fds=launch.descriptors,
            start_new_session=True,
        )

    if streams != "terminal":
        errors = subprocess.STDOUT if streams == "merged" else subprocess.PIPE
        return start(stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors)
    ours, theirs = os.openpty()
    with open(theirs, "wb"), ExitStack() as unless_started:
        terminal = unless_started.enter_context(open(ours, "r+b", buffering=0))
        termios.tcsetwinsize(ours, _ROWS_AND_COLUMNS)
        # Typing must not stall the server when the program does not read.
        os.set_blocking(ours, False)
        process = start(stdin=theirs, stdout=theirs, stderr=theirs)
        unless_started.pop_all()
    process.stdin = process.stdout = terminal
    return process


@dataclass(frozen=True)
class Outcome:
    ending: Ending
    exit_code: int
    stdout: Output
    stderr: Output
    seconds: float
    trail: Trail = field(default_factory=Trail)

    @property
    def ok(self) -> bool:
        return self.ending == "exited" and self.exit_code == 0


class Run:
    def __init__(
        self,
        spawn: Spawn,
        timeout: float,
        keep: int,
        caps: Caps,
        *,
        sandboxed: bool,
    ) -> None:
        self.started = time.monotonic()
        self.stdout, self.stderr = Capture(keep), Capture(keep)
        self.both = Capture(2 * keep)
        """Both outputs in order of arrival, for a person to watch."""
        self.trail = Trail()
        self._ending: Ending = "exited"
        self._caps = caps
        self._kill = kill_group if sandboxed else kill_tree
        self._pid: int | None = None
        self._keyboard: IO[bytes] | None = None
        self._lock = threading.Lock()
        self._tried = threading.Event()
        self._spawned = False
        self._loop, self._timeout = asyncio.get_running_loop(), timeout
        # bwrap dies with the thread that started it, so one thread both starts it and sees it out.
        self.ended = in_thread(self._supervise, spawn)

    def stop(self, ending: Ending = "stopped") -> None:
        with self._lock:
            if self._ending == "exited":
                self._ending = ending
            if self._pid is not None:
                self._kill(self._pid)

    def ports(self) -> list[int]:
        """Return the ports on which it listens now."""
        return listening_ports(pid) if (pid := self._pid) else []

    async def launched(self) -> None:
        """Wait until the program has started, or raise what kept it from starting."""
        try:
            await in_thread(self._tried.wait)
            if not self._spawned:
                await asyncio.shield(self.ended)
        except asyncio.CancelledError:
            self.stop()
            raise

    async def wait(self, progress: Progress = no_progress) -> Outcome:
        await self.ends_within(math.inf, progress)
        return self.ended.result()

    async def ends_within(
        self, seconds: float, progress: Progress, give_up: Callable[[], object] = lambda: False
    ) -> bool:
        """Wait for the end, and report progress meanwhile. Cancelling the wait stops the program."""
        began = time.monotonic()
        try:
            while (left := began + seconds - time.monotonic()) > 0 and not give_up():
                if (await asyncio.wait([self.ended], timeout=min(left, _PROGRESS_SECONDS)))[0]:
                    return True
                so_far = round(time.monotonic() - began)
                progress(so_far, None, f"Running for {so_far} s")
        except asyncio.CancelledError:
            self.stop()
            raise
        return False

    def type(self, line: str) -> None:
        """Type a line and Enter on the program's terminal, or the key that `line` names."""
        keys = _KEYS.get(line) or re.sub("\r?\n", "\r", line.removesuffix("\n") + "\n")
        data = keys.encode("utf-8", "replace")
        if len(data) > _TYPED_BYTES:
            raise ToolError(
                f"The input is over {_TYPED_BYTES} bytes, so nothing was typed. Send it in parts."
            )
        with self._lock:
            if self._keyboard is None or self._keyboard.write(data) != len(data):
                raise ToolError("The program is not reading its input, so not all of it was typed.")

    def _supervise(self, spawn: Spawn) -> Outcome:
        with ExitStack() as until_end:
            try:
                process = spawn(until_end, self.trail)
                self._spawned = True
            finally:
                self._tried.set()
            # Copying the workspace and its packages may have taken long, and that is not the program's time.
            self.started = time.monotonic()
            self._loop.call_soon_threadsafe(self._start_timer)
            return self._see_out(process)

    def _start_timer(self) -> None:
        timer = self._loop.call_later(self._timeout, self.stop, "timeout")
        self.ended.add_done_callback(lambda _: timer.cancel())

    def _see_out(self, process: subprocess.Popen[bytes]) -> Outcome:
        with process:
            try:
                with self._lock:
                    self._pid, self._keyboard = process.pid, process.stdin
                    if self._ending != "exited":
                        self._kill(process.pid)
                self._pump(process)
                # The process is not reaped yet, so its id cannot go to another process before the last kill.
                os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
            finally:
                with self._lock:
                    kill_group(process.pid)
                    self._pid, self._keyboard, ending = None, None, self._ending
        code = process.returncode if process.returncode >= 0 else 128 - process.returncode
        seconds = time.monotonic() - self.started
        return Outcome(ending, code, self.stdout.since(), self.stderr.since(), seconds, self.trail)

    def _pump(self, process: subprocess.Popen[bytes]) -> None:
        pipes = ((process.stdout, self.stdout), (process.stderr, self.stderr))
        streams = {pipe.fileno(): capture for pipe, capture in pipes if pipe}
        poller = select.poll()
        for descriptor in streams:
            poller.register(descriptor, select.POLLIN)
        give_up, next_watch = None, time.monotonic() + _WATCH_SECONDS
        while streams and (give_up is None or time.monotonic() < give_up):
            for descriptor, _ in poller.poll(_TICK_MILLISECONDS):
                if data := _read(descriptor):
                    streams[descriptor].add(data)
                    self.both.add(data)
                else:
                    poller.unregister(descriptor)
                    del streams[descriptor]
            if time.monotonic() > next_watch:
                # This is repeated, because the kernel limits how often a session's priority may change.
                give_way(process.pid)
                breach = self._caps.breach(process.pid)
                if breach:
                    self._kill(process.pid)
                    for capture in (self.stderr, self.both):
                        capture.add(f"\nhandyman: the command was killed for using {breach}.\n".encode())
                next_watch = math.inf if breach else time.monotonic() + _WATCH_SECONDS
            # Without the sandbox, a process that was left in the background can hold the pipes for ever.
            if give_up is None and os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG):
                kill_group(process.pid)
                give_up = time.monotonic() + 2


def _read(descriptor: int) -> bytes:
    try:
        return os.read(descriptor, 65536)
    except OSError as error:
        # This is how a terminal says that its other end has closed.
        if error.errno == errno.EIO:
            return b""
        raise
