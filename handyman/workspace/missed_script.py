"""Finds the project's script behind a command that could not start it."""

import os
import re
import shlex

from handyman.services import Services
from handyman.workspace.missed_name import real_names
from handyman.workspace.search.file_names import named_like

_INTERPRETERS = {".py": "python3", ".sh": "bash", ".js": "node"}
_SCRIPT = re.compile(r"(?:(python[\d.]*|bash|sh|node) +)?([\w./-]+\.(?:py|sh|js))((?: .*)?)")
_NOT_STARTED = "(?:command not found|Permission denied|.Errno 2. No such file|No such file)"


def meant_command(services: Services, command: str, output: str) -> str:
    """Return the command with the script's real path and its interpreter, or "" if that is not the cause."""
    if not (found := _SCRIPT.fullmatch(command.strip())):
        return ""
    program, script, arguments = found.groups()
    name = re.escape(os.path.basename(script))
    if not re.search(rf"{name}'?: {_NOT_STARTED}|(?:cannot open|find module) \S*{name}", output):
        return ""
    names = real_names(services, script)
    # "The stock script" becomes stock_script.py. A name that is only alike might be a harmful script's.
    stem, suffix = os.path.splitext(script)
    alike = named_like(list(filter(command_to_start, names.every)), stem.removesuffix("script"), 1)
    same = names.same or [path for path in alike if path.endswith(suffix)] or alike
    if len(same) != 1 or (program and same[0] == os.path.normpath(script)):
        return ""
    return command_to_start(same[0], program if same[0].endswith(suffix) else "") + arguments


def command_to_start(path: str, program: str = "") -> str:
    """Return the command that runs a script, or "" for a file of another kind."""
    program = program or _INTERPRETERS.get(os.path.splitext(path)[1], "")
    return program and f"{program} {shlex.quote(path)}"
