"""Chooses what a command sees of the host: system folders, toolchains, and a private home."""

import os
import pwd
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from handyman.sandbox.bwrap import Mount
from handyman.sandbox.environment import CERTIFICATE_VARIABLES, HOME, SETTINGS
from handyman.sandbox.toolchains import is_in_workspace, toolchain_paths
from handyman.services import Services
from handyman.settings.git_config import format_config
from handyman.settings.saved import leads_through
from handyman.settings.schema import Settings
from handyman.settings.state import state_path, write_private
from handyman.workspace.paths import CACHE_NAME
from handyman.workspace.user_git import UserGit, read_trusted

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/nix/store")
# Whatever PATH says, mounting one of these would bring in sockets and other people's files.
_NEVER = ("/run", "/var/run", "/tmp", "/var/tmp", "/dev", "/proc", "/sys", "/mnt", "/media", "/home")


def host_mounts(services: Services) -> list[Mount]:
    """Return the mounts that all commands share. Raises OSError if the state folder cannot be written."""
    settings = services.settings
    # This comes first because it makes the state folder, and only what exists can be masked.
    own = _own_mounts(services)
    links = [Mount("link", path, os.readlink(path)) for path in _SYSTEM if os.path.islink(path)]
    system = tuple(Path(path) for path in _SYSTEM if os.path.isdir(path) and not os.path.islink(path))
    # Some systems keep homes under /usr or /opt.
    home_mask = _masks([settings.home], system) if settings.home not in (*system, Path("/")) else []
    covered = [*system, *(Path(link.target) for link in links)]
    extra = _outermost(_extra_paths(settings, system), covered, settings.home if home_mask else None)
    if _lies_in(settings.cache_dir, (*system, *extra)) and not is_in_workspace(settings.cache_dir, settings):
        with suppress(OSError):
            settings.cache_dir.mkdir(parents=True, exist_ok=True)
    data = (settings.state_root, settings.cache_dir, settings.settings_file, settings.env_file)
    private = [path for path in data if path and not leads_through(path, settings.base_dir)]
    return [
        *(Mount("read", str(path)) for path in system),
        *links,
        *home_mask,
        *(Mount("read", str(path)) for path in extra),
        *_masks([*_secrets(Path("/etc")), *private], (*system, *extra)),
        *own,
    ]


def _extra_paths(settings: Settings, system: tuple[Path, ...]) -> Iterator[Path]:
    certificates = (Path(settings.environ.get(name, "")) for name in CERTIFICATE_VARIABLES)
    for path in (*toolchain_paths(settings, system), *filter(Path.is_absolute, certificates)):
        too_wide = any(Path(wide).is_relative_to(os.path.realpath(path)) for wide in (settings.home, *_NEVER))
        if not too_wide and not is_in_workspace(path, settings):
            yield path
    # This is often a link into /run, of which only this one file is wanted.
    yield Path("/etc/resolv.conf").resolve()
    yield from (path for path in settings.sandbox_read if not is_in_workspace(path, settings))


def _outermost(paths: Iterable[Path], mounted: list[Path], masked: Path | None) -> list[Path]:
    """Return the paths that exist and that no other mount already covers."""
    chosen: list[Path] = []
    existing = {path for path in paths if os.path.exists(path)}
    # A link that a mount brings along still needs its target.
    for path in sorted(existing | {path.resolve() for path in existing if _lies_in(path.parent, existing)}):
        shown = _lies_in(path, mounted) and not (masked and path.is_relative_to(masked))
        if not shown and not _lies_in(path, chosen):
            chosen.append(path)
    return chosen


def _lies_in(path: Path, folders: Iterable[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _masks(paths: Iterable[Path], mounted: tuple[Path, ...]) -> list[Mount]:
    visible = [path for path in paths if _lies_in(path, mounted) and os.path.exists(path)]
    return [Mount("hide-folder" if path.is_dir() else "hide-file", str(path)) for path in visible]


def _secrets(folder: Path) -> Iterator[Path]:
    """Yield what this user may read in the folder and others may not, such as /etc/shadow for root."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            status = entry.stat(follow_symlinks=False)
            mine = status.st_uid == os.getuid() and status.st_mode & stat.S_IRUSR
            ours = status.st_gid in (os.getgid(), *os.getgroups()) and status.st_mode & stat.S_IRGRP
            if not status.st_mode & stat.S_IROTH:
                if (mine or ours) and status.st_size:
                    yield Path(entry.path)
            elif stat.S_ISDIR(status.st_mode):
                yield from _secrets(Path(entry.path))


def _own_mounts(services: Services) -> list[Mount]:
    git = services.use(UserGit)
    home, folder = (state_path(services.settings, name) for name in ("home", "sandbox"))
    for path in (home, folder):
        path.mkdir(mode=0o700, exist_ok=True)
    config = {**git.config, "core.excludesfile": f"{SETTINGS}/gitignore"}
    files = {
        "gitconfig": format_config(config).encode(),
        "gitignore": git.global_excludes + f"\n{CACHE_NAME}/\n".encode(),
        "passwd": _passwd(),
    }
    for name, data in files.items():
        if read_trusted(folder / name) != data:
            write_private(folder / name, data)
    return [
        Mount("write", HOME, str(home)),
        Mount("read", SETTINGS, str(folder)),
        Mount("read", "/etc/passwd", str(folder / "passwd")),
    ]


def _passwd() -> bytes:
    """Return the sandbox's /etc/passwd. Java and ssh take the home folder from it, and not from HOME."""
    try:
        name = pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        name = "user"
    user = f"{name}:x:{os.getuid()}:{os.getgid()}::{HOME}:/bin/sh"
    return f"{user}\nnobody:x:65534:65534::/:/bin/false\n".encode()
