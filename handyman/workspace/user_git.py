"""The user's global git settings and ignore rules, each read once."""

from functools import cached_property
from pathlib import Path

from handyman.services import Services
from handyman.settings.git_config import read_git_file, user_config


class UserGit:
    def __init__(self, services: Services) -> None:
        self._settings = services.settings

    @cached_property
    def config(self) -> dict[str, str]:
        return user_config(self._settings)

    @cached_property
    def global_excludes(self) -> bytes:
        home = self._settings.home
        default = Path(self._settings.environ.get("XDG_CONFIG_HOME") or home / ".config") / "git/ignore"
        return read_trusted(home / self.config.get("core.excludesfile", str(default)).removeprefix("~/"))


def read_trusted(path: Path) -> bytes:
    """Return the content of a small file outside the workspace, or nothing if it cannot be read."""
    try:
        return read_git_file(path)
    except OSError:
        return b""
