"""Applies git's ignore rules without git, so that they also hold in a folder that is not a repository.

pathspec cannot take this over: it disagrees with git on common rules with `!`, and it has no timeout.
"""

import os
from collections.abc import Container
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from handyman.errors import ToolError
from handyman.services import Services
from handyman.text.encoding import decode
from handyman.text.lines import to_lf
from handyman.text.path_names import ancestors
from handyman.workspace.paths import ROOT, Workspace, join
from handyman.workspace.search.globs import LONGEST_GLOB, Matcher, any_of, glob_regex, split_globs
from handyman.workspace.user_git import UserGit, read_trusted

RULE_BYTES = 64 * 1024
"""Only this much of a file of rules is read: the model can write one, and compiling has no timeout."""
CACHE_FOLDERS = [".gradle", ".kotlin", ".cxx", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"]
TOOL_FOLDERS = [*CACHE_FOLDERS, "node_modules", ".venv", "site-packages"]
# Below a `src` folder these are the names of packages, such as `com/android/build`.
_OUTPUT_FOLDERS = ["build", "target", "dist"]
_BUILD_NAMES = frozenset(TOOL_FOLDERS + _OUTPUT_FOLDERS)


@dataclass(frozen=True)
class _Group:
    """Neighbouring rules of one sort, which can be matched in one go."""

    matches: Matcher
    ignores: bool
    folders_only: bool


@dataclass(frozen=True)
class _RuleFile:
    groups: tuple[_Group, ...]
    """The groups are in reverse order, because the last rule that matches decides."""
    strip: int = 0
    prefix: str = ""
    """A canonical path becomes relative to the file's folder as `prefix + path[strip:]`."""


class IgnoreRules:
    """The rules below one folder. Each call makes its own, so that they are never stale."""

    def __init__(self, services: Services, start: str = ROOT, *, skip_build: bool = False) -> None:
        """`start` itself is never ignored: the model asked for it by name."""
        self._workspace = services.use(Workspace)
        self._git = services.use(UserGit)
        self._locator = services.git_locator
        self._skip_build = skip_build
        self._files: dict[str, tuple[_RuleFile, ...]] = {}
        self._folders = {"" if start == ROOT else start: False}

    def ignores(self, path: str, *, is_folder: bool = False) -> bool:
        """True if a path below the start is ignored, as `.git` and the server's own folders always are."""
        above, _, name = path.rpartition("/")
        if name == ".git" or self._workspace.is_hidden(path) or self._ignores_folder(above):
            return True
        if is_folder and self._skip_build and is_build_output(path):
            return True
        for file in self._files_for(above):
            relative = file.prefix + path[file.strip :]
            for group in file.groups:
                if (is_folder or not group.folders_only) and group.matches(relative):
                    return group.ignores
        return False

    def _ignores_folder(self, folder: str) -> bool:
        for ancestor in _missing(folder, self._folders):
            self._folders[ancestor] = bool(ancestor) and self.ignores(ancestor, is_folder=True)
        return self._folders[folder]

    def _files_for(self, folder: str) -> tuple[_RuleFile, ...]:
        """Return the files of rules that apply inside `folder`, the nearest first."""
        for ancestor in _missing(folder, self._files):
            strip = len(ancestor) + 1 if ancestor else 0
            own = (_RuleFile(self._read(join(ancestor, ".gitignore")), strip),)
            if self._exists(join(ancestor, ".git")):
                # A repository within the workspace starts afresh, as it does for git.
                outer = (self._read(join(ancestor, ".git/info/exclude")), _parse(self._git.global_excludes))
                files = own + tuple(_RuleFile(groups, strip) for groups in outer)
            else:
                files = own + (self._files[ancestor.rpartition("/")[0]] if ancestor else self._outer_files())
            self._files[ancestor] = tuple(file for file in files if file.groups)
        return self._files[folder]

    def _exists(self, path: str) -> bool:
        return os.path.lexists(f"{self._workspace.root}/{path}")

    def _outer_files(self) -> tuple[_RuleFile, ...]:
        """Return the rules from outside the workspace: an enclosing repository's, and the user's own."""
        root, top = self._workspace.root, self._locator.enclosing_root()
        everywhere = _parse(self._git.global_excludes)
        if top is None:
            return (_RuleFile(everywhere),)
        found = [(_parse(read_trusted(f / ".gitignore")), f) for f in root.parents if f.is_relative_to(top)]
        found += [(_parse(read_trusted(top / ".git/info/exclude")), top), (everywhere, top)]
        files = tuple(_RuleFile(groups, 0, f"{root.relative_to(folder)}/") for groups, folder in found)
        # A home folder that is a repository often ignores `*`, and a workspace there is not part of it.
        if any(_excludes_its_prefix(file) for file in files):
            return (_RuleFile(everywhere),)
        return files

    def _read(self, path: str) -> tuple[_Group, ...]:
        # Most folders have no such file, and a failed `open` would list the folder to suggest a name.
        if not self._exists(path):
            return ()
        try:
            data = self._workspace.read_start(path, RULE_BYTES)
        except ToolError:
            return ()
        return _parse(data if len(data) < RULE_BYTES else data.rpartition(b"\n")[0])


def names_build_output(file_glob: str) -> bool:
    """True if a glob names a folder of build output or of a tool's files."""
    folders = [name for glob in split_globs(file_glob) for name in glob.split("/")[:-1]]
    return not _BUILD_NAMES.isdisjoint(folders)


def is_build_output(folder: str) -> bool:
    """True if a folder holds dependencies or build output. Where it is not left out, it comes last."""
    above, _, name = folder.rpartition("/")
    return name in TOOL_FOLDERS or (name in _OUTPUT_FOLDERS and "src" not in above.split("/"))


def in_build_output(path: str) -> bool:
    # The first test is much quicker, and settles nearly every path.
    return not _BUILD_NAMES.isdisjoint(path.split("/")) and any(map(is_build_output, ancestors(path)))


def _missing(folder: str, known: Container[str]) -> list[str]:
    """Return `folder` and its ancestors, outermost first, as far as they are not known yet."""
    missing = []
    while folder not in known:
        missing.append(folder)
        if not folder:
            break
        folder = folder.rpartition("/")[0]
    return missing[::-1]


def _excludes_its_prefix(file: _RuleFile) -> bool:
    folders = ancestors(file.prefix)
    return any(next((g.ignores for g in file.groups if g.matches(folder)), False) for folder in folders)


@lru_cache(maxsize=256)
def _parse(data: bytes) -> tuple[_Group, ...]:
    rules = filter(None, map(_rule, to_lf(decode(data)[0]).split("\n")))
    return tuple(
        _Group(any_of((expression for _, expression in group), "in .gitignore"), *sort)
        for sort, group in groupby(rules, lambda rule: rule[0])
    )[::-1]


def _rule(line: str) -> tuple[tuple[bool, bool], str] | None:
    """Parse a line into whether it ignores, whether it is for folders only, and its regex."""
    pattern = line.rstrip(" ")
    if pattern.endswith("\\") and pattern != line:
        pattern += " "
    ignores = not pattern.startswith("!")
    pattern = pattern.removeprefix("!")
    folders_only = pattern.endswith("/")
    pattern = pattern.removesuffix("/")
    if not pattern.strip("/") or line.startswith("#") or len(line) > LONGEST_GLOB:
        return None
    pattern = pattern.removeprefix("/") if "/" in pattern else f"**/{pattern}"
    # To git, `a/**` is what is inside `a`, and not `a` itself.
    return (ignores, folders_only), glob_regex(pattern + "/*" if pattern.endswith("/**") else pattern)
