"""Finds the name of the workspace's own project. The files that give it are untrusted, and are only read."""

import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path

from handyman.errors import ToolError
from handyman.features.memory.archive import RESERVED
from handyman.features.memory.model import check_name
from handyman.services import Services
from handyman.settings.git_config import parse_config, read_git_file
from handyman.text.encoding import decode, printable
from handyman.workspace.paths import Workspace

_LARGEST_FILE = 256 * 1024


class Detector:
    def __init__(self, services: Services) -> None:
        self._workspace = services.use(Workspace)
        self._locator = services.git_locator
        self._watched = [str(self._workspace.root / name) for name in ("pyproject.toml", ".git/config")]
        self._known: tuple[object, str] = (None, "")

    @property
    def name(self) -> str:
        """The name is read again when its files change, so that two servers on one workspace agree."""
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
        folder = (self._locator.enclosing_root() or self._workspace.root) / ".git"
        # In a worktree or a submodule, .git is a file that says where the repository is.
        if (pointer := _read(folder)).startswith("gitdir:"):
            folder = folder.parent / pointer.removeprefix("gitdir:").strip()
            folder /= _read(folder / "commondir").strip()
        urls: dict[str, str] = {}
        for key, value in parse_config(_read(folder / "config")):
            if key.startswith("remote.") and key.endswith(".url"):
                urls.setdefault(key, value)
        url = urls.get("remote.origin.url") or next(iter(urls.values()), "")
        # Only the URL's path is used, because the part before it may hold a password.
        path = url.partition("://")[2].partition("/")[2] if "://" in url else url
        return re.split(r"[/:\\]", path.partition("?")[0].rstrip("/").removesuffix(".git").rstrip("/"))[-1]


def _usable(name: object) -> str:
    if isinstance(name, str) and name.strip().lower() not in RESERVED:
        with suppress(ToolError):
            check_name("project", name)
            return printable(name.strip())
    return ""


def _read(path: Path) -> str:
    try:
        return decode(read_git_file(path, follow_links=False))[0]
    except (OSError, ValueError):
        return ""


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_size
