"""What the user has told git about themselves and their repository."""

import subprocess
from functools import cached_property
from pathlib import Path

from handyman.errors import ToolError
from handyman.services import Services
from handyman.settings.programs import trusted_program

_KEYS = r"^(user\.(name|email)|core\.(excludesfile|autocrlf)|init\.defaultbranch)$"


class UserGit:
    def __init__(self, services: Services) -> None:
        self._settings = services.settings
        self._locator = services.git_locator

    @cached_property
    def config(self) -> dict[str, str]:
        """The few global settings that matter here, under lower-case keys. Never a credential."""
        git = trusted_program("git", self._settings)
        if git is None:
            return {}
        # This runs nothing from the repository. It starts there because of `includeIf "gitdir:..."`.
        command = [git, "config", "--global", "--includes", "--null", "--get-regexp", _KEYS]
        try:
            done = subprocess.run(
                command,
                cwd=self._settings.base_dir,
                env=self._settings.environ,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=5,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired):
            return {}
        entries = (entry.partition("\n") for entry in done.stdout.decode("utf-8", "replace").split("\0"))
        return {key: value for key, _, value in entries if key}

    @cached_property
    def global_excludes(self) -> bytes:
        home = self._settings.home
        default = Path(self._settings.environ.get("XDG_CONFIG_HOME") or home / ".config") / "git/ignore"
        path = home / self.config.get("core.excludesfile", str(default)).removeprefix("~/")
        return read_small(path)

    @property
    def enclosing_root(self) -> Path | None:
        """The top of the repository of which the workspace is a subfolder."""
        try:
            top = self._locator.current().top
        except ToolError:
            return None
        return None if top == self._settings.base_dir else top


def read_small(path: Path) -> bytes:
    """A trusted file outside the workspace; empty when it cannot be read."""
    try:
        return path.read_bytes() if path.is_file() else b""
    except OSError:
        return b""
