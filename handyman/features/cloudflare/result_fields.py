"""Turns a remote file or a command's output into the fields of a tool's result."""

import base64
import codecs
from contextlib import suppress
from typing import Any

from handyman.features.cloudflare.computer import Ran
from handyman.text.clip import clip_middle
from handyman.text.encoding import printable

STREAM_BYTES = 256 * 1024

_NOTICE_BYTES = 50


def file_fields(data: bytes, *, cut: bool, binary: bool) -> dict[str, Any]:
    """Return a file's content as UTF-8 text, or else as base64, so that no byte is lost."""
    if not binary and b"\0" not in data:
        with suppress(UnicodeDecodeError):
            text, used = codecs.utf_8_decode(data, "strict", not cut)
            return {"content": text, "encoding": "utf-8", "size": used, "truncated": cut}
    content = base64.b64encode(data).decode()
    return {"content": content, "encoding": "base64", "size": len(data), "truncated": cut}


def command_fields(ran: Ran) -> dict[str, Any]:
    fields = {"ok": ran.exit_code == 0, "exitCode": ran.exit_code}
    fields |= _stream("stdout", ran.stdout) | _stream("stderr", ran.stderr)
    return fields | ({"error": "The command was stopped at its time limit."} if ran.timed_out else {})


def _stream(name: str, text: str) -> dict[str, Any]:
    data = printable(text).encode()
    if len(data) <= STREAM_BYTES:
        return {name: text}
    half = (STREAM_BYTES - _NOTICE_BYTES) // 2
    head, tail = (part.decode("utf-8", "ignore") for part in (data[:half], data[-half:]))
    kept = len(head) + len(tail)
    return {name: clip_middle(head, tail, len(text) - kept, kept), f"{name}_truncated": True}
