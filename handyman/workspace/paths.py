"""Confines paths to the workspace.

It takes two steps. `resolve` follows links and applies the rules, and gives a canonical path: relative,
with no link and no `..` in it. Everything else takes a canonical path and opens it one level at a time
without following links. So a command that swaps a link in between causes an error, never an escape.
"""

import errno
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path
from typing import BinaryIO

from handyman.errors import MissingPathError, ToolError, explain
from handyman.services import Services
from handyman.text.encoding import decode, is_binary
from handyman.text.path_names import as_seen, tidied
from handyman.text.wording import shorten, size

CACHE_NAME = ".mcp_cache"
ROOT = "."

_MAX_PATH = 4096
_FOLDER = os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW


class Workspace:
    def __init__(self, services: Services, root: Path | None = None) -> None:
        """`root` is for the server's own data, which stays put when a saved setting narrows the workspace."""
        settings = services.settings
        self.root = root or settings.base_dir
        self._outer = settings.outer_dir if self.root.is_relative_to(settings.outer_dir) else self.root
        # A narrowed root is itself a folder that a command could swap for a link.
        self._way_in = self.root.relative_to(self._outer).parts
        self._home = settings.home
        self._prefix = os.path.join(self.root, "")
        inside = (self.relative(str(folder)) for folder in (settings.cache_dir, settings.state_root))
        self.hidden = tuple(dict.fromkeys([CACHE_NAME, *filter(None, inside)]))
        """The server's own folders, where they lie inside the workspace."""
        self._hidden_starts = tuple(f"/{path.lower()}/" for path in self.hidden)

    def resolve(self, given: str, *, writing: bool = False, follow: bool = True, new: bool = False) -> str:
        """Return the canonical path. With `follow` off, a link at the very end stands for itself.

        A path that is not there as spelt is tidied. Unless it is meant to be `new`, it then stands for the
        one that looks the same, if there is one.
        """
        path = self._canonical(given, writing, follow)
        if os.path.lexists(self._prefix + path):
            return path
        path = self._canonical(tidied(given), writing, follow) if tidied(given) else path
        return path if new else self._canonical(f"./{self._look_alike(path)}", writing, follow)

    def _look_alike(self, path: str) -> str:
        found = ROOT
        for name in path.split("/"):
            alike = []
            if not os.path.lexists(self._prefix + join(found, name)):
                with suppress(OSError):
                    alike = [other for other, _ in self.entries(found) if as_seen(other) == as_seen(name)]
            found = join(found, alike[0] if len(alike) == 1 else name)
        return found

    def _canonical(self, given: str, writing: bool, follow: bool) -> str:
        if "\0" in given:
            raise ToolError("A path cannot contain a NUL character.")
        if len(given) > _MAX_PATH:
            raise ToolError(f"The path is longer than {_MAX_PATH} characters.")
        # Taken literally, this would make a folder named ~, which is dangerous to clean up.
        wanted = str(self._home) + given[1:] if given.partition("/")[0] == "~" else given
        path = self.relative(_real(os.path.join(self._prefix, wanted), follow=follow))
        is_on_drive = re.match("[A-Za-z]:/", given) and not os.path.lexists(self._prefix + given[:2])
        if path is None or is_on_drive:
            raise MissingPathError(
                f"{shorten(given, 200)} is outside the workspace, or is a link that leads out of it. "
                f"Use a path relative to the workspace ({self.root}).",
                given,
                outside=True,
            )
        if self.is_hidden(path):
            raise ToolError(f"{path} is the server's own data, which is hidden from tools.")
        if writing and (
            is_in_git(path) or (not os.path.isabs(wanted) and is_in_git(os.path.normpath(wanted)))
        ):
            raise ToolError(f"{given} was not changed: everything in .git is read-only for the file tools.")
        return path

    def relative(self, absolute: str) -> str | None:
        """Return the path relative to the workspace, or None if it lies outside."""
        folder = os.path.join(absolute, "")
        return folder[len(self._prefix) : -1] or ROOT if folder.startswith(self._prefix) else None

    def is_hidden(self, path: str) -> bool:
        # Case is ignored, because a drive that is shared with Windows ignores it too.
        slashed = f"/{path.lower()}/"
        return f"/{CACHE_NAME}/" in slashed or slashed.startswith(self._hidden_starts)

    @contextmanager
    def folder(self, path: str, *, create: bool = False) -> Iterator[int]:
        """Open a folder, and yield a descriptor to use as `dir_fd`. Raises OSError."""
        try:
            descriptor = os.open(f"{self._outer}/", _FOLDER)
        except FileNotFoundError:
            raise ToolError(
                f"The workspace {self._outer} is gone: it was renamed, moved or deleted. "
                "Tell the user to start the server again in its new place."
            ) from None
        try:
            for name in (*self._way_in, *(path.split("/") if path not in (ROOT, "") else ())):
                if create:
                    with suppress(FileExistsError):
                        os.mkdir(name, dir_fd=descriptor)
                parent, descriptor = descriptor, os.open(name, _FOLDER, dir_fd=descriptor)
                os.close(parent)
            yield descriptor
        finally:
            os.close(descriptor)

    @contextmanager
    def parent(self, path: str, *, create: bool = False) -> Iterator[tuple[int, str]]:
        """Yield a descriptor of the folder that holds `path`, and its name there. Raises OSError."""
        above, _, name = path.rpartition("/")
        with self.folder(above, create=create) as descriptor:
            yield descriptor, name

    def status(
        self, path: str, absent: tuple[type[OSError], ...] = (FileNotFoundError,)
    ) -> os.stat_result | None:
        """Return the path's status without following a link, or None if nothing is there."""
        with self.explaining(path):
            try:
                with self.parent(path) as (folder, name):
                    return os.stat(name, dir_fd=folder, follow_symlinks=False)
            except absent:
                return None

    def is_folder(self, path: str) -> bool:
        status = self.status(path)
        return status is not None and stat.S_ISDIR(status.st_mode)

    def require_folder(self, path: str, for_a_file: str = "") -> None:
        """Refuse anything else. `for_a_file` is the advice that ends the refusal of a regular file."""
        status = self.status(path)
        if status is None:
            raise self.not_found(path)
        if not stat.S_ISDIR(status.st_mode):
            how = for_a_file if stat.S_ISREG(status.st_mode) else ""
            raise ToolError(f"{path} is {kind_of(status)}, not a folder.{how}")

    def entries(self, path: str) -> list[tuple[str, str]]:
        """Return a folder's sorted names with their kinds (folder, link, file, special). Raises OSError."""
        with self.folder(path) as folder:
            readable = os.open(".", os.O_RDONLY | os.O_DIRECTORY, dir_fd=folder)
        try:
            with os.scandir(readable) as found:
                return sorted((entry.name, _entry_kind(entry)) for entry in found)
        finally:
            os.close(readable)

    @contextmanager
    def open(self, path: str) -> Iterator[BinaryIO]:
        """Open a regular file for reading."""
        with self.explaining(path):
            with self.parent(path) as (folder, name):
                # The kind is checked first, because merely opening a pipe or a device can have an effect.
                require_file(path, os.stat(name, dir_fd=folder, follow_symlinks=False))
                descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
            try:
                require_file(path, os.fstat(descriptor))
                yield FileIO(descriptor, closefd=False)
            finally:
                os.close(descriptor)

    def read_start(self, path: str, length: int) -> bytes:
        with self.open(path) as file:
            return file.read(length)

    def read_bytes(self, path: str, limit: int, advice: str = "") -> bytes:
        """Return a whole file. One of over `limit` bytes is refused, with `advice` on what to do instead."""
        data = self.read_start(path, limit + 1)
        if len(data) > limit:
            raise ToolError(f"{path} is over the limit of {size(limit)}. {advice}".rstrip())
        return data

    def read_text(self, path: str, limit: int, advice: str = "") -> str:
        data = self.read_bytes(path, limit, advice)
        if is_binary(data) or data.startswith(b"%PDF-"):
            raise ToolError(f"{path} is a binary file, not text.")
        return decode(data)[0]

    @contextmanager
    def explaining(self, path: str) -> Iterator[None]:
        """Turn an OSError about `path` into a ToolError."""
        try:
            yield
        except FileNotFoundError:
            raise self.not_found(path) from None
        except OSError as error:
            raise ToolError(f"Cannot use {shorten(path, 200)}: {explain(error)}.") from None

    def not_found(self, path: str) -> ToolError:
        return MissingPathError(f"{shorten(path, 200)} was not found.", path)

    def make_hidden_folders(self) -> None:
        """Create the server's own folders, each with a `.gitignore` that keeps it out of the repository."""
        for path in self.hidden:
            try:
                with self.folder(path, create=True) as folder:
                    ignore = os.open(".gitignore", os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644, dir_fd=folder)
                with open(ignore, "wb", buffering=0) as file:
                    file.write(b"*\n")
            except OSError as error:
                if error.errno in (errno.ENOTDIR, errno.ELOOP):
                    raise ToolError(
                        f"{self.root / path} must be a real folder. Ask the user to remove it."
                    ) from None
                # Otherwise the file exists or the workspace is read-only, and commands can still run.


def join(folder: str, name: str) -> str:
    return name if folder in (ROOT, "") else f"{folder}/{name}"


def is_in_git(path: str) -> bool:
    return "/.git/" in f"/{path.lower()}/"


def kind_of(status: os.stat_result) -> str:
    kinds = {stat.S_IFREG: "a file", stat.S_IFDIR: "a folder", stat.S_IFLNK: "a symbolic link"}
    kinds |= {stat.S_IFIFO: "a named pipe (FIFO)", stat.S_IFSOCK: "a socket"}
    return kinds.get(stat.S_IFMT(status.st_mode), "a device")


def require_file(path: str, status: os.stat_result) -> None:
    if not stat.S_ISREG(status.st_mode):
        advice = " List it to see what is in it." if stat.S_ISDIR(status.st_mode) else ""
        raise ToolError(f"{path} is {kind_of(status)}, not a regular file.{advice}")


def _real(absolute: str, *, follow: bool) -> str:
    above, name = os.path.split(absolute.rstrip("/") or "/")
    try:
        if follow or name in ("", ".", ".."):
            return os.path.realpath(absolute)
        return os.path.join(os.path.realpath(above), name)
    except (OSError, RecursionError):
        raise ToolError(
            f"The links in {shorten(Path(absolute).name)} cannot be followed to an end."
        ) from None


def _entry_kind(entry: os.DirEntry[str]) -> str:
    if entry.is_symlink():
        return "link"
    if entry.is_dir(follow_symlinks=False):
        return "folder"
    return "file" if entry.is_file(follow_symlinks=False) else "special"
