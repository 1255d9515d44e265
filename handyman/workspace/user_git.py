"""The user's global git settings and ignore rules, each read once. Only git can evaluate their includes."""

import subprocess
from functools import cached_property
from pathlib import Path

from handyman.services import Services
from handyman.settings.git_config import listed_config, read_git_file
from handyman.settings.programs import trusted_program

_KEYS = r"^(user\.(name|email)|core\.(excludesfile|autocrlf)|init\.defaultbranch)$"


class UserGit:
    def __init__(self, services: Services) -> None:
        self._settings = services.settings

    @cached_property
    def config(self) -> dict[str, str]:
        """Ask git for the few global settings that matter here, none of which is a credential."""
        git = trusted_program("git", self._settings)
        if git is None:
            return {}
        try:
            # It starts in the workspace because of `includeIf "gitdir:..."`. Without --no-pager, git would
            # look for a pager in the repository's config, and open whatever that includes.
            done = subprocess.run(
                [git, "--no-pager", "config", "--global", "--includes", "--null", "--get-regexp", _KEYS],
                cwd=self._settings.base_dir,
                env=self._settings.environ,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=5,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired):
            return {}
        return listed_config(done.stdout.decode("utf-8", "replace").split("\0")[:-1])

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
