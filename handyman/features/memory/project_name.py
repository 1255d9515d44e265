"""Finds the name of the workspace's own project. The files that give it are untrusted, and are only read."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path

from handyman.errors import ToolError
from handyman.features.memory.model import RESERVED, check_name
from handyman.services import Services
from handyman.settings.git_config import parse_config, read_git_file
from handyman.text.encoding import decode, printable
from handyman.workspace.paths import Workspace

_LARGEST_FILE = 256 * 1024


def detect(services: Services) -> str:
    """Return the name in pyproject.toml, or else that of the git remote, or else that of the folder."""
    workspace = services.use(Workspace)
    repository = services.git_locator.enclosing_root() or workspace.root
    names = _declared(workspace), _remote(repository / ".git"), workspace.root.name
    return next(filter(None, map(_usable, names)), "workspace")


def _declared(workspace: Workspace) -> object:
    with suppress(ToolError, ValueError, RecursionError, LookupError, TypeError):
        with workspace.open(workspace.resolve("pyproject.toml")) as file:
            text = decode(file.read(_LARGEST_FILE))[0]
        return tomllib.loads("\n".join(text.splitlines()))["project"]["name"]
    return None


def _remote(folder: Path) -> str:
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
