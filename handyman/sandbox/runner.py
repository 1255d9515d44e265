"""The one way to run a program on the workspace's content.

Invariant: only `MCP_SANDBOX=off` runs a command bare. When Bubblewrap does not work, nothing runs.
"""

import asyncio
import errno
import os
import stat
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial

from handyman import limits
from handyman.advice import advice
from handyman.errors import ToolError, explain
from handyman.sandbox.bwrap import Bubblewrap, Mount, bwrap_argv
from handyman.sandbox.environment import SHELL, command_environment, spare_broken_venv
from handyman.sandbox.host import host_mounts
from handyman.sandbox.process import Outcome, Run
from handyman.sandbox.process_tree import Caps, default_memory_cap
from handyman.services import Progress, Services, no_progress
from handyman.settings.programs import trusted_program
from handyman.text.path_names import ancestors
from handyman.text.wording import shorten
from handyman.workspace.paths import ROOT, Workspace

_FIX = (
    "Install or update bubblewrap (`sudo apt install bubblewrap` or `sudo dnf install bubblewrap`) and allow "
    "user namespaces; Ubuntu 24.04 needs an AppArmor profile for that (see docs/install.md). "
    "MCP_SANDBOX=off runs commands without any protection."
)


@dataclass(frozen=True)
class Command:
    argv: Sequence[str]
    cwd: str = ROOT
    """The working folder, as a canonical path."""
    timeout: float = 60
    keep: int = 64 * 1024
    """How many bytes to keep from each end of each output."""
    environment: Mapping[str, str] = field(default_factory=dict)
    writes_git: bool = False
    mounts: Sequence[Mount] = ()
    """These are mounted before the workspace. They must never hold a path that the model chose."""


def shell(command: str) -> list[str]:
    if not command.strip():
        raise ToolError("The command is empty.")
    if "\0" in command:
        raise ToolError("A command cannot contain a NUL character.")
    return [SHELL, "-c", "--", command]


class Sandbox:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._settings = services.settings
        self._workspace = services.use(Workspace)
        self._environment = command_environment(services.settings)
        memory = (self._settings.sandbox_memory_mb or 0) * limits.MIB or default_memory_cap()
        self._caps = Caps(self._settings.sandbox_processes, memory)
        self._running: set[Run] = set()
        self._bwrap: Bubblewrap | None = None

    async def aclose(self) -> None:
        for run in self._running:
            run.stop()
        await asyncio.gather(*(run.ended for run in self._running), return_exceptions=True)

    def start(self, command: Command) -> Run:
        """Start a command from the event loop. A failure to start is raised when the run is awaited."""
        if len(self._running) >= limits.COMMANDS_AT_ONCE:
            raise ToolError(
                f"{limits.COMMANDS_AT_ONCE} commands are running, which is the limit."
                + advice("Wait for one to end, or end a job with stop_job.", "Wait for one to end.")
            )
        spawn = partial(self._spawn, command)
        run = Run(spawn, command.timeout, command.keep, self._caps, sandboxed=self._settings.sandbox)
        self._running.add(run)
        run.ended.add_done_callback(lambda _: self._running.discard(run))
        return run

    async def run(self, command: Command, progress: Progress = no_progress) -> Outcome:
        return await self.start(command).wait(progress)

    def problem(self) -> str | None:
        """Return why commands cannot run and the fix, or None. Until they can, each call blocks to retry."""
        try:
            if self._settings.sandbox:
                self._working_bwrap()
        except ToolError as error:
            return str(error)
        return None

    def status(self) -> str:
        if not self._settings.sandbox:
            return "off (MCP_SANDBOX=off): commands run with all your rights"
        if problem := self.problem():
            return problem
        bwrap = self._working_bwrap()
        weaker = "; nested namespaces are possible, so a command can get at .git" if bwrap.nesting else ""
        return f"works (Bubblewrap; network {'on' if bwrap.network else 'off'}{weaker})"

    @cached_property
    def _host_mounts(self) -> list[Mount]:
        try:
            return host_mounts(self._services)
        except OSError as error:
            raise ToolError(f"The sandbox needs {self._settings.state_dir}: {explain(error)}.") from None

    def _working_bwrap(self) -> Bubblewrap:
        if self._bwrap:
            return self._bwrap
        cause: str | None = "bwrap is not installed"
        if program := trusted_program("bwrap", self._settings):
            # Bubblewrap before 0.8, and any in some containers, cannot forbid nesting.
            for nesting in dict.fromkeys([self._settings.sandbox_nesting, True]):
                bwrap = Bubblewrap(program, self._settings.sandbox_network, nesting)
                if (cause := self._trial(bwrap)) is None:
                    self._bwrap = bwrap
                    return bwrap
        raise ToolError(f"The sandbox does not work, so no command can run: {cause}. {_FIX}")

    def _trial(self, bwrap: Bubblewrap) -> str | None:
        """Run an empty command, and return why it failed, or None if it worked."""
        try:
            with self._workspace.folder(ROOT) as root:
                mounts = [*self._host_mounts, Mount("read", str(self._workspace.root), root)]
                argv = bwrap_argv(bwrap, mounts, "/", ["/bin/sh", "-c", ":"])
                process = self._popen(argv, self._environment, "/", mounts)
        except OSError as error:
            return explain(error)
        with process:
            try:
                complaint = process.communicate(timeout=10)[1].decode("utf-8", "replace").strip()
            except subprocess.TimeoutExpired:
                process.kill()
                return "bwrap hangs"
        if process.returncode == 0:
            return None
        return shorten(complaint or f"bwrap exits with {process.returncode}", 300)

    def _spawn(self, command: Command) -> subprocess.Popen[bytes]:
        self._workspace.require_folder(command.cwd)
        cwd = str(self._workspace.root / command.cwd)
        environment = {**self._environment, **command.environment}
        try:
            if not self._settings.sandbox:
                return self._popen(command.argv, environment, cwd, ())
            bwrap = self._working_bwrap()
            environment = spare_broken_venv(self._workspace.root, cwd, self._host_mounts) | environment
            with self._workspace_mounts(command) as inner:
                mounts = [*self._host_mounts, *command.mounts, *inner]
                return self._popen(bwrap_argv(bwrap, mounts, cwd, command.argv), environment, "/", mounts)
        except OSError as error:
            if error.errno == errno.E2BIG:
                raise ToolError("The command is over 128 KiB. Write it to a script, and run that.") from None
            raise ToolError(f"{shorten(command.argv[0])} did not start: {explain(error)}.") from None

    @staticmethod
    def _popen(
        argv: Sequence[str], environment: Mapping[str, str], cwd: str, mounts: Sequence[Mount]
    ) -> subprocess.Popen[bytes]:
        # bwrap itself gets the clean environment, because the sandbox can read its init's in /proc.
        return subprocess.Popen(
            argv,
            cwd=cwd,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            pass_fds=[mount.source for mount in mounts if isinstance(mount.source, int)],
            start_new_session=True,
        )

    @contextmanager
    def _workspace_mounts(self, command: Command) -> Iterator[list[Mount]]:
        workspace = self._workspace
        # These are made before any command runs, so that none can plant something under these names.
        workspace.make_hidden_folders()
        hidden = [path for path in workspace.hidden if workspace.status(path)]
        with ExitStack() as opened:
            root = opened.enter_context(workspace.folder(ROOT))
            mounts = [Mount("write", str(workspace.root), root)]
            # A mount point cannot be renamed, so these keep a hidden folder where the next mask goes.
            for above in sorted({above for path in hidden for above in ancestors(path)}):
                descriptor = opened.enter_context(workspace.folder(above))
                mounts.append(Mount("write", f"{workspace.root}/{above}", descriptor))
            mounts += [Mount("hide-folder", f"{workspace.root}/{path}") for path in hidden]
            if not command.writes_git and self._settings.sandbox_git != "write":
                with suppress(FileNotFoundError):
                    git = os.open(".git", os.O_PATH | os.O_NOFOLLOW, dir_fd=root)
                    opened.callback(os.close, git)
                    if not stat.S_ISLNK(os.fstat(git).st_mode):
                        mounts.append(Mount("read", f"{workspace.root}/.git", git))
            yield mounts
