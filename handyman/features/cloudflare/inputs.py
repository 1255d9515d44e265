"""Checks what the model asks for, before anything is sent."""

import base64
import re
import shlex
from collections.abc import Sequence

from handyman.advice import advice
from handyman.features.cloudflare.worker_http import WorkerError
from handyman.text.wording import did_you_mean, shorten

ROOT = "/workspace"

_MAX_CHARS = 1024
_MAX_SEGMENTS = 64
# `shlex.split` takes time that is quadratic in a word's length.
_MAX_GIT_CHARS = 8192
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")

_GIT_READS = "status log diff show ls-files ls-tree cat-file rev-parse blame help version"
_GIT_LISTS = "branch tag remote"
_GIT_WRITES = (
    "init clone add rm mv commit checkout switch restore reset clean stash merge rebase revert cherry-pick "
    "fetch pull push config hash-object symbolic-ref update-ref"
)


def invalid(message: str) -> WorkerError:
    return WorkerError("VALIDATION_ERROR", message)


def remote_path(given: str) -> str:
    """Return the absolute path that `x`, `workspace/x` and `/workspace/x` all stand for."""
    if len(given) > _MAX_CHARS or _CONTROL.search(given):
        raise invalid(f"A path can have at most {_MAX_CHARS} characters, and no control character.")
    names = [name for name in given.split("/") if name]
    if names[:1] == [ROOT[1:]]:
        del names[0]
    elif given.startswith("/") and names:
        raise invalid(f"{shorten(given)} is outside {ROOT}. Use a path relative to it.")
    names = [name for name in names if name != "."]
    if ".." in names or len(names) > _MAX_SEGMENTS:
        raise invalid(f"A path can have at most {_MAX_SEGMENTS} parts, and none may be '..'.")
    return "/".join([ROOT, *names])


def remote_file(given: str) -> str:
    path = remote_path(given)
    if path == ROOT or given.endswith("/"):
        raise invalid(f"'{shorten(given)}' names a folder. Give the path of a file.")
    return path


def file_content(content: str | None, content_b64: str | None) -> bytes:
    if (content is None and content_b64 is None) or (content and content_b64):
        raise invalid('Give either content or content_b64. content="" makes an empty file.')
    if not content_b64:
        return (content or "").encode()
    packed = "".join(content_b64.split())
    try:
        return base64.b64decode(packed + "=" * (-len(packed) % 4), validate=True)
    except ValueError:
        raise invalid("content_b64 is not base64. For plain text, use content.") from None


def command_line(command: str, argv: Sequence[str]) -> str:
    if bool(command.strip()) == bool(argv):
        raise invalid("Give either command or argv.")
    line = shlex.join(argv) if argv else command
    if "\0" in line:
        raise invalid("A command cannot contain a NUL character.")
    return line


def git_words(args: str) -> list[str]:
    """Split `args` into the words that follow `git`, refusing shell syntax and unknown subcommands."""
    if len(args) > _MAX_GIT_CHARS:
        raise invalid(f"args can have at most {_MAX_GIT_CHARS} characters.")
    if re.search(r"[;&|<>`$]", args) or _CONTROL.search(args):
        raise invalid(
            "args cannot hold ; & | < > ` $ or a line break." + advice("cf_exec_workspace takes those.")
        )
    try:
        words = shlex.split(args)
    except ValueError:
        raise invalid("args has a quote that is not closed, or ends with a backslash.") from None
    words = (words[1:] if words[:1] == ["git"] else words) or ["status"]
    known = f"{_GIT_READS} {_GIT_LISTS} {_GIT_WRITES}".split()
    if words[0] not in known:
        hint = did_you_mean(words[0], known, 0.7) or " Start with one, such as status, add or commit."
        raise invalid(f"'{shorten(words[0], 40)}' is not a known git subcommand.{hint}")
    return words


def git_only_reads(words: Sequence[str]) -> bool:
    if words[0] in _GIT_LISTS.split():
        return set(words[1:]) <= {"-a", "-r", "-v", "-l", "--list"}
    return words[0] in _GIT_READS.split() and not any(word.startswith("--output") for word in words)
