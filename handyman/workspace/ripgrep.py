"""Asks ripgrep where a search's matches may be.

Its answer is only a hint. ripgrep opens files by name, so a command could swap a link under it; the
lines that a model sees are read again through the confined workspace.
"""

import os
import subprocess
from dataclasses import dataclass

from handyman.programs import trusted_program
from handyman.services import Services
from handyman.workspace.globs import split_globs
from handyman.workspace.paths import CACHE_NAME, ROOT

_OPTIONS = [
    *("--no-config", "--no-messages", "--no-ignore-messages", "--crlf"),
    *("--hidden", "--no-ignore-dot", "--no-ignore-parent"),
    # One row for each line: its path, a NUL, its number, and next to nothing of its text.
    *("--null", "--with-filename", "--no-heading", "--line-number", "--max-columns=1"),
]
# A line that is not UTF-8. ripgrep cannot tell whether it holds a word with accents, so we must look.
_LEGACY_LINE = r"(?-u:[\xC0-\xFF](?:[\x00-\x09\x0B-\x7F\xC0-\xFF]|$)|(?:^|[\x00-\x09\x0B-\x7F])[\x80-\xBF])"
_SPECIAL = frozenset("\\.+*?()|[]{}^$#&-~")


@dataclass(frozen=True)
class Query:
    pattern: str
    is_regex: bool = False
    case_sensitive: bool = False
    file_glob: str = ""


class Ripgrep:
    def __init__(self, services: Services) -> None:
        self._settings = services.settings
        self._program = trusted_program("rg", services.settings)
        self._environ = {
            n: v for n, v in services.settings.environ.items() if n in ("HOME", "XDG_CONFIG_HOME")
        }

    def locate(self, query: Query, start: str, per_file: int, seconds: float) -> dict[str, list[int]] | None:
        """Line numbers by canonical path; None where ripgrep is missing or cannot read the pattern.

        Raises TimeoutError.
        """
        if self._program is None:
            return None
        # Always given, this option would carry a repository's rules into one that is nested in it.
        anywhere = [] if os.path.lexists(self._settings.base_dir / ".git") else ["--no-require-git"]
        options = [*_OPTIONS, *anywhere, f"--max-count={per_file}", *_selection(query)]
        command = [self._program, *options, "--", "./" if start == ROOT else f"./{start}"]
        try:
            done = subprocess.run(
                command,
                cwd=self._settings.base_dir,
                env=self._environ,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=seconds,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise TimeoutError from None
        except (OSError, ValueError):
            return None
        # An unreadable file also gives status 2, but in silence.
        if done.returncode < 0 or (done.returncode > 1 and done.stderr):
            return None
        return _parse(os.fsdecode(done.stdout))


def _selection(query: Query) -> list[str]:
    pattern = query.pattern if query.is_regex else "".join("\\" * (c in _SPECIAL) + c for c in query.pattern)
    options = [f"--regexp={pattern}"]
    if not query.pattern.isascii():
        options.append(f"--regexp={_LEGACY_LINE}")
    if not query.case_sensitive:
        options.append("--ignore-case")
    globs = split_globs(query.file_glob)
    # Only plain file names, which ripgrep reads as we do; the caller applies the glob in any case.
    if all(
        glob.removeprefix("**/").isascii() and not set(glob.removeprefix("**/")) & set("/!#[\\")
        for glob in globs
    ):
        options += [f"--glob={glob}" for glob in globs]
    return [*options, "--glob=!.git", f"--glob=!{CACHE_NAME}"]


def _parse(output: str) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    # Split at the NULs, because a path may hold a line break. Each part ends with the next row's path.
    path, *parts = output.split("\0")
    for part in parts:
        row, _, following = part.partition("\n")
        number = row.partition(":")[0]
        if number.isdecimal():
            # A warning about a binary file has no NUL, and so ends up before the next path.
            found.setdefault(path[path.rfind("\n./") + 1 :].removeprefix("./"), []).append(int(number))
        path = following
    return found
