"""Starting a child under its keeper, with none of our secrets and nothing that the model planted."""

import asyncio
import json
import logging
import os
import re
import shutil
import socket
import sys
from asyncio.subprocess import PIPE, Process
from dataclasses import replace
from pathlib import Path

from handyman.errors import ToolError, explain
from handyman.registry.children.mcp_config import Server
from handyman.runtime.threads import in_thread
from handyman.sandbox.environment import command_environment
from handyman.sandbox.toolchains import is_in_workspace, search_path
from handyman.settings.programs import trusted_program
from handyman.settings.schema import Settings

log = logging.getLogger(__name__)

# The keeper is read at start-up, because the workspace may hold Handyman's own code, and the model could
# change it before a child restarts.
_KEEPER = Path(__file__).with_name("keeper.py").read_text(encoding="utf-8")
_RUN_KEEPER = "import os; exec(os.environ['KEEPER'])"
_PYTHON_NEEDS = {"LD_LIBRARY_PATH"}
_ANCESTORS = "HANDYMAN_PARENT_CONFIGS"
_DESKTOP = (
    *("SHELL", "TMPDIR", "DISPLAY", "WAYLAND_DISPLAY"),
    *("XDG_RUNTIME_DIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"),
)
_REFERENCE = re.compile(r"\$\{(?:env:)?(\w+)\}")


def started_from(config: Path, settings: Settings) -> bool:
    """True if this Handyman is itself a child of `config`, and would start itself without end."""
    return str(config.resolve()) in settings.environ.get(_ANCESTORS, "").split("\n")


async def launch(server: Server, settings: Settings) -> tuple[Process, socket.socket]:
    """Return the keeper, whose pipes are the child's, and the lifeline, whose closing ends them both."""
    order = json.dumps(await in_thread(command_of, server, settings)).encode() + b"\n"
    ours, theirs = socket.socketpair()
    with theirs:
        try:
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-I", "-S", "-X", "utf8", "-c", _RUN_KEEPER, str(theirs.fileno())),
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                cwd=server.cwd,
                env={"KEEPER": _KEEPER} | {name: os.environ[name] for name in _PYTHON_NEEDS & {*os.environ}},
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
            ours.setblocking(False)
            await asyncio.get_running_loop().sock_sendall(ours, order)
        except BaseException as error:
            ours.close()
            if isinstance(error, OSError):
                raise ToolError(f"cannot start in {server.cwd}: {explain(error)}") from None
            raise
    return process, ours


def command_of(server: Server, settings: Settings) -> tuple[list[str], dict[str, str]]:
    """Return the child's argv and environment. Raise ToolError if it would not be able to start."""
    if not os.path.isdir(server.cwd):
        raise ToolError(f'cannot start in {server.cwd}: there is no such folder. Correct its "cwd"')
    environment = _environment(server, settings)
    return [_program(server, replace(settings, environ=environment)), *server.argv[1:]], environment


def _program(server: Server, settings: Settings) -> str:
    command = server.argv[0]
    if "/" in command:
        found = shutil.which(server.cwd / os.path.expanduser(command))
    elif "PATH" in server.env:
        found = shutil.which(command, path=settings.environ["PATH"])
    else:
        found = trusted_program(command, settings)
    if found is None:
        advice = 'Put its arguments in "args"' if " " in command else "Install it, or give its full path"
        raise ToolError(f"cannot start: there is no program '{command}'. {advice}")
    return os.path.abspath(found)


def _environment(server: Server, settings: Settings) -> dict[str, str]:
    given = settings.environ
    environment = command_environment(replace(settings, sandbox=False, sandbox_env=()))
    environment |= {name: given[name] for name in _DESKTOP if name in given}
    # `npx` finds `node` on PATH, which often holds a folder of the workspace.
    folders = [folder for folder in search_path(settings) if not is_in_workspace(Path(folder), settings)]
    environment["PATH"] = os.pathsep.join(folders) or os.defpath
    environment.pop("VIRTUAL_ENV", None)

    def value_of(reference: re.Match[str]) -> str:
        if reference[1] not in given:
            log.warning("Server '%s': %s is not set, so it is passed as written.", server.name, reference[1])
        return given.get(reference[1], reference[0])

    environment |= {name: _REFERENCE.sub(value_of, value) for name, value in server.env.items()}
    assert settings.mcp_config is not None
    environment[_ANCESTORS] = f"{given.get(_ANCESTORS, '')}\n{settings.mcp_config.resolve()}"
    return environment
