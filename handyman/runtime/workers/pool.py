"""Runs a function in another process, with a deadline.

Invariant: when the deadline passes or the call is cancelled, that process is killed. A worker is no
sandbox: it runs our own code, with the server's rights. Heavy libraries are imported only there, and an
idle worker exits, so the server's own memory stays as it is.
"""

import asyncio
import os
import pickle
import sys
from asyncio.subprocess import PIPE, Process
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from handyman.errors import ToolError, explain
from handyman.runtime.workers.worker import HEADER
from handyman.services import Services

_IDLE_SECONDS = 120
_IDLE_PER_MODULE = 2
# Surplus workers get a moment, because calls that are waiting have had no turn to take them yet.
_SURPLUS_SECONDS = 1
# Without a bound, a burst of calls would fill the machine's memory with copies of one library.
_BUSY_PER_MODULE = 8


class Workers:
    def __init__(self, services: Services) -> None:
        settings = services.settings
        # A worker finds modules and programs where the server does, but never in the workspace.
        self._environ = {
            **settings.environ,
            "PYTHONPATH": _outside(settings.outer_dir, os.environ.get("PYTHONPATH", "")),
            "PATH": _outside(settings.outer_dir, settings.environ.get("PATH", os.defpath)),
        }
        # Idle workers are kept by module, since one that has imported a heavy library is worth using again.
        self._idle: dict[str, dict[Process, asyncio.TimerHandle]] = defaultdict(dict)
        self._turns: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(_BUSY_PER_MODULE))
        self._ending: set[asyncio.Future[Any]] = set()

    async def run(self, function: str, *arguments: object, seconds: float, what: str) -> Any:
        """Call `function`, given as `package.module:name`. The arguments and the result are pickled.

        A ToolError that it raises is raised here. `what` starts a sentence, as in "Rendering the PDF".
        """
        module = function.partition(":")[0]
        async with self._turns[module]:
            reply = await self._call(module, pickle.dumps((function, arguments)), seconds, what)
        if isinstance(reply, Exception):
            raise reply
        return reply

    async def _call(self, module: str, request: bytes, seconds: float, what: str) -> object:
        process = self._take(module) or await self._start(what)
        try:
            async with asyncio.timeout(seconds):
                reply = await _exchange(process, request)
        except BaseException as error:
            self._end(process)
            if isinstance(error, TimeoutError):
                raise ToolError(f"{what} took over {seconds:g} s and was stopped.") from None
            if isinstance(error, EOFError | OSError):
                raise ToolError(f"{what} crashed, perhaps for lack of memory.") from None
            raise
        self._keep(module, process)
        return reply

    async def aclose(self) -> None:
        for module, processes in self._idle.items():
            for process in list(processes):
                self._retire(module, process)
        await asyncio.gather(*self._ending)

    def _take(self, module: str) -> Process | None:
        while self._idle[module]:
            process, timer = self._idle[module].popitem()
            timer.cancel()
            if _is_running(process):
                return process
            self._end(process)
        return None

    def _keep(self, module: str, process: Process) -> None:
        idle = self._idle[module]
        seconds = _IDLE_SECONDS if len(idle) < _IDLE_PER_MODULE else _SURPLUS_SECONDS
        idle[process] = asyncio.get_running_loop().call_later(seconds, self._retire, module, process)

    def _retire(self, module: str, process: Process) -> None:
        self._idle[module].pop(process).cancel()
        self._end(process)

    def _end(self, process: Process) -> None:
        with suppress(ProcessLookupError):
            process.kill()
        ending = asyncio.ensure_future(process.communicate())
        self._ending.add(ending)
        ending.add_done_callback(self._ending.discard)

    async def _start(self, what: str) -> Process:
        # -P keeps the current folder, which may be the workspace, off the import path.
        command = [sys.executable, "-P", "-m", "handyman.runtime.workers.worker", str(os.getpid())]
        try:
            return await asyncio.create_subprocess_exec(
                *command, stdin=PIPE, stdout=PIPE, cwd="/", env=self._environ, start_new_session=True
            )
        except OSError as error:
            raise ToolError(f"{what} could not start: {explain(error)}.") from None


def _outside(workspace: Path, search_path: str) -> str:
    """Return `search_path` without the folders that lie in the workspace, or lead into it."""
    folders = (Path(os.path.abspath(entry)) for entry in search_path.split(os.pathsep) if entry)
    return os.pathsep.join(
        str(folder)
        for folder in folders
        if not (folder.is_relative_to(workspace) or folder.resolve().is_relative_to(workspace))
    )


def _is_running(process: Process) -> bool:
    """Ask the kernel, since the event loop learns of an exit some turns later."""
    ended = os.WEXITED | os.WNOHANG | os.WNOWAIT
    try:
        return process.returncode is None and os.waitid(os.P_PID, process.pid, ended) is None
    except ChildProcessError:
        return False


async def _exchange(process: Process, request: bytes) -> object:
    assert process.stdin and process.stdout
    process.stdin.writelines([HEADER.pack(len(request)), request])
    await process.stdin.drain()
    (length,) = HEADER.unpack(await process.stdout.readexactly(HEADER.size))
    return pickle.loads(await process.stdout.readexactly(length))
