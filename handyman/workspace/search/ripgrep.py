"""Asks ripgrep where a search's matches may be.

Its answer is only a hint. ripgrep opens files by name, so a command could swap a link under it; the
lines that a model sees are read again through the confined workspace.
"""

import os
import select
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import regex

from handyman.errors import ToolError
from handyman.services import Services
from handyman.settings.programs import trusted_program
from handyman.text.path_names import ancestors
from handyman.workspace.paths import CACHE_NAME, ROOT, Workspace, join
from handyman.workspace.search.globs import split_globs
from handyman.workspace.search.ignore import RULE_BYTES, TOOL_FOLDERS
from handyman.workspace.user_git import UserGit

_OPTIONS = [
    *("--no-config", "--no-messages", "--no-ignore-messages", "--crlf"),
    *("--hidden", "--no-ignore-dot", "--no-ignore-parent"),
    # Otherwise it leaves a log at its first NUL, in silence.
    "--binary",
    # For each file its path and a NUL, then a row `number:text` for each line, then an empty row.
    *("--null", "--with-filename", "--heading", "--line-number"),
]
# With --binary, ripgrep would read such files to their end, and they can be huge.
_NEVER_TEXT = "gguf,safetensors,onnx,ckpt,npy,parquet,iso,qcow2,zip,jar,aar,apk,gz,xz,zst,7z,rlib"
_NEVER_TEXT += ",mp4,mkv,mov,mp3,wav,flac,png,jpg,jpeg,webp"
# Without the `**/`, it would compile a regex for each, which takes a millisecond in all.
_OPTIONS += [*(f"--type-add=opaque:**/*.{suffix}" for suffix in _NEVER_TEXT.split(",")), "--type-not=opaque"]
_HAS_NUL = regex.compile(
    r'^\./([^\0]*?): binary file matches \(found "\\0" byte [a-z0-9 ]+\)\r?\n', regex.MULTILINE
)
# What ripgrep takes, but reads otherwise: POSIX classes, set operations, word edges, fuzzy matching.
_OTHER_DIALECT = regex.compile(r"\[:|\\[<>]|(?<!\\)\[[^\]]{0,200}(?:&&|--|~~|\[)|\{[^}]{0,20}<")
_BEYOND_ASCII = regex.compile(r"\\[pPxuUN0]")
_STUCK_SECONDS = 0.5
_NEXT_FILE = regex.compile(r"\n\r?\n\./")
_ROW = regex.compile(r"^([0-9]+):(.*)", regex.MULTILINE)
# A line that is not UTF-8. ripgrep cannot tell whether it holds a word with accents, so we must look.
_LEGACY_LINE = r"(?-u:[\xC0-\xFF](?:[\x00-\x09\x0B-\x7F\xC0-\xFF]|$)|(?:^|[\x00-\x09\x0B-\x7F])[\x80-\xBF])"
_SPECIAL = frozenset("\\.+*?()|[]{}^$#&-~")
_ATOM = regex.compile(r"\\.|\[\^?\]?(?:\\.|\[:\^?[a-z]+:\]|[^\]\\])*+\]|\.")


@dataclass(frozen=True)
class Query:
    pattern: str
    is_regex: bool = False
    case_sensitive: bool = False
    file_glob: str = ""
    skip_build: bool = False
    """Leaves out build output, also where git does not ignore it."""


@dataclass(frozen=True)
class Hint:
    """The lines of one file that may match. Taken apart on demand: most of a long answer is never used."""

    rows: str

    def numbers(self) -> list[int]:
        return [int(number) for number, _ in _ROW.findall(self.rows)]

    def text(self) -> str | None:
        """None when a line was too long to be told."""
        return None if ":[Omitted long " in self.rows else "\n".join(t for _, t in _ROW.findall(self.rows))


class Ripgrep:
    def __init__(self, services: Services) -> None:
        self._settings = services.settings
        self._workspace = services.use(Workspace)
        self._git = services.use(UserGit)
        self._program = trusted_program("rg", services.settings)
        self._environ = {
            n: v for n, v in services.settings.environ.items() if n in ("HOME", "XDG_CONFIG_HOME")
        }

    def locate(
        self, query: Query, start: str, per_file: int, seconds: float, columns: int = 1
    ) -> dict[str, Hint | None] | None:
        """By canonical path; None where ripgrep is missing, is stuck, or cannot read the pattern.

        A hint has the text of lines of up to `columns` bytes. It is None where any line may match.
        Raises TimeoutError.
        """
        if self._program is None or (query.is_regex and _OTHER_DIALECT.search(query.pattern)):
            return None
        bounds = [f"--max-count={per_file}", f"--max-columns={columns}"]
        place = "./" if start == ROOT else f"./{start}"
        try:
            process = subprocess.Popen(
                [
                    self._program,
                    *_OPTIONS,
                    *self._rule_options(start),
                    *bounds,
                    *_selection(query),
                    "--",
                    place,
                ],
                bufsize=0,
                cwd=self._settings.base_dir,
                env=self._environ,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
        except (OSError, ValueError):
            return None
        with process:
            output = _read_all(process, seconds)
        if output is None:
            return None
        # An unreadable file also gives status 2, but in silence.
        if process.returncode < 0 or (process.returncode > 1 and output and not output.startswith(b"./")):
            return None
        return _parse(os.fsdecode(output))

    def _rule_options(self, start: str) -> list[str]:
        """The caller applies the ignore rules in any case. Without some, ripgrep only reads more."""
        if self._misreads_rules(start):
            return ["--no-ignore"]
        # Always given, this option would carry a repository's rules into one that is nested in it.
        options = [] if os.path.lexists(f"{self._settings.base_dir}/.git") else ["--no-require-git"]
        # Finding out for itself that there are none would take it a third of a millisecond.
        return options if self._git.global_excludes else [*options, "--no-ignore-global"]

    def _misreads_rules(self, start: str) -> bool:
        """To ripgrep, but not to git, `{a,b}` in a .gitignore is a choice, and a link there is followed."""
        for folder in dict.fromkeys([ROOT, *ancestors(f"{start}/")]):
            path = join(folder, ".gitignore")
            if os.path.lexists(f"{self._workspace.root}/{path}"):
                try:
                    with self._workspace.open(path) as file:
                        rules = file.read(RULE_BYTES)
                except ToolError:
                    return True
                if len(rules) == RULE_BYTES or regex.search(rb"(?m)^[^#\n{]*\{", rules):
                    return True
        return False


def escape(text: str) -> str:
    """Unlike `regex.escape`, in a way that ripgrep reads too."""
    return "".join("\\" * (character in _SPECIAL) + character for character in text)


def _read_all(process: subprocess.Popen[bytes], seconds: float) -> bytes | None:
    """None when it has stopped working, as it does at a named pipe called .gitignore.

    Not `communicate`, which with a timeout waits for the exit by sleeping, a millisecond at a time.
    """
    assert process.stdout
    deadline, chunks, poller = time.monotonic() + seconds, [], select.poll()
    poller.register(process.stdout, select.POLLIN)
    progress = ""
    while (left := deadline - time.monotonic()) > 0:
        if poller.poll(min(left, _STUCK_SECONDS) * 1000):
            chunks.append(process.stdout.read(65536))
            if not chunks[-1]:
                return b"".join(chunks)
            continue
        before, progress = progress, _progress(process.pid)
        if progress and progress == before and _is_asleep(process.pid):
            process.kill()
            return None
    process.kill()
    raise TimeoutError


def _progress(pid: int) -> str:
    """How much it has read. Its CPU time would not tell, since idle threads keep polling."""
    try:
        return Path(f"/proc/{pid}/io").read_text()
    except OSError:
        return ""


def _is_asleep(pid: int) -> bool:
    """Rather than at work, or waiting for a disk: listing folders does not count as reading."""
    try:
        states = [
            path.read_bytes().rpartition(b") ")[2][:1] for path in Path(f"/proc/{pid}/task").glob("*/stat")
        ]
    except OSError:
        return False
    return set(states) == {b"S"}


def _selection(query: Query) -> list[str]:
    pattern = _ATOM.sub(_with_legacy_bytes, query.pattern) if query.is_regex else escape(query.pattern)
    options = [f"--regexp={pattern}"]
    # To ripgrep, a byte that is not UTF-8 is no letter, so it also sees words end elsewhere.
    edges = pattern != query.pattern and r"\b" in query.pattern.lower()
    if not query.pattern.isascii() or (query.is_regex and (edges or _BEYOND_ASCII.search(query.pattern))):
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
    skipped = [".git", CACHE_NAME, *(f"{name}/" for name in TOOL_FOLDERS if query.skip_build)]
    return options + [f"--glob=!{name}" for name in skipped]


def _with_legacy_bytes(atom: regex.Match[str]) -> str:
    """To ripgrep, "any character" means valid UTF-8, so `caf.` would miss a `café` in Latin-1."""
    open_ended = atom[0] in (".", r"\w", r"\W", r"\S", r"\D") or atom[0].startswith("[^")
    if open_ended or (atom[0].startswith("[") and r"\w" in atom[0]):
        return rf"(?:{atom[0]}|(?-u:[\x80-\xFF]))"
    return atom[0]


def _parse(output: str) -> dict[str, Hint | None]:
    found: dict[str, Hint | None] = {}
    unlisted = _HAS_NUL.findall(output) if ": binary file matches" in output else []
    if unlisted:
        output = _HAS_NUL.sub("", output).lstrip("\r\n")
    # Split at the NULs, because a path may hold a line break. Each part ends with the next file's path.
    path, *parts = output.removeprefix("./").split("\0")
    for part in parts:
        rows, *following = _NEXT_FILE.split(part, 1)
        found[path] = Hint(rows)
        path = "".join(following)
    return found | dict.fromkeys(unlisted)
