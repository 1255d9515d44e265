"""The name of the workspace's own project. The files that tell are untrusted: they are read, never run."""

import os
import re
import stat
import tomllib
from contextlib import suppress
from pathlib import Path

from handyman.errors import ToolError
from handyman.features.memory.archive import RESERVED
from handyman.features.memory.model import check_name
from handyman.services import Services
from handyman.text.encoding import decode, printable
from handyman.workspace.gitconfig import UserGit
from handyman.workspace.paths import Workspace

_LARGEST_FILE = 256 * 1024
_REMOTE = re.compile(r'\[remote\s+"(.*)"\]', re.IGNORECASE)


class Detector:
    def __init__(self, services: Services) -> None:
        self._workspace = services.use(Workspace)
        self._git = services.use(UserGit)
        self._watched = [str(self._workspace.root / name) for name in ("pyproject.toml", ".git/config")]
        self._known: tuple[object, str] = (None, "")

    @property
    def name(self) -> str:
        """Follows the files, so that two servers on one workspace agree."""
        stamps = [_stamp(path) for path in self._watched]
        if stamps != self._known[0]:
            found = (find() for find in (self._declared, self._remote, lambda: self._workspace.root.name))
            self._known = stamps, next(filter(None, map(_usable, found)), "workspace")
        return self._known[1]

    def _declared(self) -> object:
        with suppress(ToolError, ValueError, RecursionError, LookupError, TypeError):
            with self._workspace.open(self._workspace.resolve("pyproject.toml")) as file:
                text = decode(file.read(_LARGEST_FILE))[0]
            return tomllib.loads("\n".join(text.splitlines()))["project"]["name"]
        return None

    def _remote(self) -> str:
        folder = (self._git.enclosing_root or self._workspace.root) / ".git"
        # In a worktree or a submodule, .git is a file that says where the repository is.
        if (pointer := _read(folder)).startswith("gitdir:"):
            folder = folder.parent / pointer.removeprefix("gitdir:").strip()
            folder /= _read(folder / "commondir").strip()
        urls: dict[str, str] = {}
        remote = None
        for line in map(str.strip, _read(folder / "config").splitlines()):
            name, _, value = line.partition("=")
            if line.startswith("["):
                remote = _REMOTE.match(line[:300])
            elif remote and name.strip().lower() == "url":
                urls.setdefault(remote[1], re.split(r"\s[#;]", value.strip())[0].strip(' "'))
        url = urls.get("origin") or next(iter(urls.values()), "")
        # What stands before the path may hold a password.
        path = url.partition("://")[2].partition("/")[2] if "://" in url else url
        return re.split(r"[/:\\]", path.partition("?")[0].rstrip("/").removesuffix(".git").rstrip("/"))[-1]


def _usable(name: object) -> str:
    if isinstance(name, str) and name.strip().lower() not in RESERVED:
        with suppress(ToolError):
            check_name("project", name)
            return printable(name.strip())
    return ""


def _read(path: Path) -> str:
    with suppress(OSError, ValueError):
        if stat.S_ISREG(path.lstat().st_mode):
            with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                return decode(file.read(_LARGEST_FILE))[0]
    return ""


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_size
