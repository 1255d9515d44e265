"""Files and commands on a Cloudflare Computer. docs/cloudflare.md lists the Worker's quirks behind this code.

Invariant: a path means the same file here as it does to a command there.
"""

import base64
import codecs
import os
import posixpath
import re
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from shlex import quote
from typing import Any

from handyman import limits
from handyman.advice import advice
from handyman.features.cloudflare.inputs import ROOT, invalid
from handyman.features.cloudflare.worker_http import Connections, WorkerError
from handyman.runtime.http.client import Answer
from handyman.services import Services
from handyman.text.clip import clip_middle, compact_json
from handyman.text.encoding import printable
from handyman.text.wording import shorten, size

Fields = dict[str, Any]

_READ_BYTES = 2 * limits.MIB
_STREAM_BYTES = 256 * 1024
_NOTICE_BYTES = 50
_ANSWER_BYTES = 32 * limits.MIB
_GRACE_SECONDS = 5
# No URL parser on the way encodes or rewrites these characters.
_PLAIN = re.compile(r"[A-Za-z0-9/._~+=,@-]+")
# Our own scripts exit with the first two codes, and `timeout` with the last.
_MISSING, _WRONG_KIND, _TIMED_OUT = 44, 45, 124


class Computer:
    """The remote workspace. Each call makes its own, so that all of its requests use the same settings."""

    def __init__(self, services: Services) -> None:
        settings = services.settings
        self._url = f"{settings.cf_computer_base_url}/c/{settings.cf_computer_workspace}"
        self._seconds = settings.cf_computer_timeout
        self.connection = services.use(Connections).to(settings.cf_computer_base_url)

    async def probe(self) -> None:
        """Raise WorkerError unless a Computer's Worker answers.

        It asks for a missing file, which changes nothing, and which only such a Worker calls ENOENT.
        """
        answer = await self._file("GET", f"{ROOT}/.handyman-probe")
        if answer.fields().get("code") != "ENOENT":
            raise _refusal(answer, ROOT)

    async def read(self, path: str, *, binary: bool) -> Fields:
        """Return a file's content as UTF-8 text, or else as base64, so that no byte is lost."""
        async with self._addressable(path, "") as name:
            answer = await self._file("GET", name)
        if answer.status != 200:
            raise _refusal(answer, path)
        data, cut = answer.body, answer.cut
        if not binary and b"\0" not in data:
            with suppress(UnicodeDecodeError):
                text, used = codecs.utf_8_decode(data, "strict", not cut)
                return {"content": text, "encoding": "utf-8", "size": used, "truncated": cut}
        content = base64.b64encode(data).decode()
        return {"content": content, "encoding": "base64", "size": len(data), "truncated": cut}

    async def write(self, path: str, data: bytes) -> Fields:
        above = quote(posixpath.dirname(path))
        make_parents = f"[ -f {above} ] && echo {above} is not a directory >&2 && exit 1; mkdir -p {above}"
        async with self._addressable(path, f"{make_parents} && ") as name:
            answer = await self._file("PUT", name, data)
            if answer.fields().get("code") == "ENOENT":
                await self._script(make_parents, path)
                answer = await self._file("PUT", name, data)
        # A web server that answers 200 to everything has stored nothing.
        if answer.status != 204:
            raise _refusal(answer, path)
        return {"path": path, "bytes": len(data)}

    async def entries(self, path: str) -> list[str]:
        """List the names in a folder. A subfolder's name ends with a slash."""
        folder = quote(path)
        # The Worker's `ls` would take the path for a pattern, so the script enters it. It lists twice,
        # because the marks that `-F` adds to other entries look like part of a name.
        script = f"[ -e {folder} ] || exit {0 if path == ROOT else _MISSING}; "
        script += f"cd {folder} || exit {_WRONG_KIND}; ls -1A && echo / && ls -1AF"
        plain, _, marked = f"\n{await self._script(script, path, 'a file')}".partition("\n/\n")
        folders = set(marked.split("\n"))
        return [f"{name}/" if f"{name}/" in folders else name for name in plain.split("\n") if name]

    async def run(self, command: str, cwd: str, seconds: float) -> Fields:
        enter = f"mkdir -p {ROOT} && cd {ROOT}" if cwd == ROOT else f"cd {quote(cwd)}"
        # The leading space keeps a command from passing for an option.
        line = f"{enter} && timeout {seconds:g} sh -c {quote(' ' + command)}"
        started = time.monotonic()
        code, stdout, stderr = await self._exec(line, seconds + _GRACE_SECONDS, repeatable=False)
        fields = {"ok": code == 0, "exitCode": code, **_stream("stdout", stdout), **_stream("stderr", stderr)}
        if code == _TIMED_OUT and time.monotonic() - started >= seconds:
            fields["error"] = "The command was stopped at its time limit."
        return fields

    @asynccontextmanager
    async def _addressable(self, path: str, first: str) -> AsyncIterator[str]:
        """Yield a name for `path` that survives in a URL: the path itself, or a temporary link to it.

        `first` is shell code to run before the link is made.
        """
        if _PLAIN.fullmatch(path):
            yield path
            return
        # The link goes in a folder, because the Worker's `rm` does not remove a dangling link.
        folder, target = f"{ROOT}/.handyman-{os.urandom(6).hex()}", quote(path)
        link = f"rm -rf {folder} && mkdir -p {folder} && ln -s {target} {folder}/file"
        await self._script(f"[ -d {target} ] && exit {_WRONG_KIND}; {first}{link}", path)
        try:
            yield f"{folder}/file"
        finally:
            with suppress(WorkerError):
                await self._script(f"rm -rf {folder}", path)

    async def _file(self, method: str, path: str, data: bytes | None = None) -> Answer:
        url = f"{self._url}/file{path}"
        return await self.connection.send(method, url, data, self._seconds, _READ_BYTES, repeatable=True)

    async def _script(self, script: str, path: str, wrong_kind: str = "a folder") -> str:
        """Run one of our own scripts, which are safe to repeat, and return its output."""
        code, stdout, stderr = await self._exec(script, self._seconds, repeatable=True)
        if code == _MISSING:
            raise _not_found(path)
        if code == _WRONG_KIND:
            raise _wrong_kind(path, wrong_kind)
        if code:
            raise invalid(f"Cannot use {path}: {shorten(stderr.strip(), 300)}")
        return stdout

    async def _exec(self, line: str, seconds: float, *, repeatable: bool) -> tuple[int, str, str]:
        """Return the command's exit code, stdout and stderr."""
        url, body = f"{self._url}/exec", compact_json({"command": line}).encode()
        answer = await self.connection.send("POST", url, body, seconds, _ANSWER_BYTES, repeatable=repeatable)
        if answer.cut:
            raise WorkerError(
                "HTTP_ERROR", f"The command ran, but its output is over {size(_ANSWER_BYTES)}. Ask for less."
            )
        fields = answer.fields()
        if answer.status != 200 or not isinstance(fields.get("exitCode"), int):
            raise _refusal(answer)
        return fields["exitCode"], str(fields.get("stdout") or ""), str(fields.get("stderr") or "")


def _stream(name: str, text: str) -> Fields:
    data = printable(text).encode()
    if len(data) <= _STREAM_BYTES:
        return {name: text}
    half = (_STREAM_BYTES - _NOTICE_BYTES) // 2
    head, tail = (part.decode("utf-8", "ignore") for part in (data[:half], data[-half:]))
    kept = len(head) + len(tail)
    return {name: clip_middle(head, tail, len(text) - kept, kept), f"{name}_truncated": True}


def _refusal(answer: Answer, path: str = "") -> WorkerError:
    fields = answer.fields()
    if path and fields.get("code") == "ENOENT":
        return _not_found(path)
    if path and fields.get("code") == "EISDIR":
        return _wrong_kind(path, "a folder")
    said = shorten(
        " ".join(str(fields.get("error") or answer.body[:300].decode("utf-8", "replace")).split()), 300
    )
    if "error" not in fields and (answer.status < 400 or answer.status in (404, 405)):
        message = (
            f"The server does not answer as a Computer's Worker does ({said}). Check cf_computer_base_url."
        )
        return WorkerError("CONFIG_ERROR", message, status=answer.status)
    return WorkerError("HTTP_ERROR", f"The Worker refused: {said}", status=answer.status)


def _not_found(path: str) -> WorkerError:
    return WorkerError("ENOENT", f"{path} was not found." + advice("cf_list_workspace shows what is there."))


def _wrong_kind(path: str, kind: str) -> WorkerError:
    return invalid(f"{path} is {kind}, which this tool does not take.")
