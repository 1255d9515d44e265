"""`store/audit.log`: a JSON line for each call that could change the remote workspace.

It is appended to in place. Through the journal, each line would copy the whole log, and undo_edit would
take back the record in place of the user's last edit.
"""

import os
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from json import dumps
from typing import Any

from handyman.journal.journal import Journal
from handyman.services import Services
from handyman.settings.values import MASK
from handyman.text.encoding import Encoding, detect
from handyman.text.lines import ending_at
from handyman.text.wording import shorten
from handyman.workspace.files import Files
from handyman.workspace.paths import Workspace, require_file

FILE = "store/audit.log"

_ARGUMENT_CHARS = 2000
_PREVIEW_CHARS = 200
_NAME = (
    r"(?:token|secret|passw(?:or)?d|passphrase|credential|api[_-]?key|(?:access|private)[_-]?key|_key|cookie)"
)
_VALUE = r"""(?:"[^"]*"?|'[^']*'?|[^\s"'&;]+)"""
# In each, what follows the first group is the secret.
_SECRETS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(://)[^/\s]+(?=@)",
        r"(\b(?:bearer|basic|authorization: *token) +)[\w.~+/=-]+",
        rf"""({_NAME}[\w-]{{0,30}}["']? *[=:] *){_VALUE}""",
        rf"(--[\w-]{{0,30}}{_NAME} +){_VALUE}",
        r"""((?:-u|--user) +["']?[^\s:]+:)\S+""",
        r"()\b(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA)[\w-]{12,}",
    )
]


class Audit:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._workspace = services.use(Workspace)

    def record(self, operation: str, arguments: Mapping[str, object], result: Mapping[str, Any]) -> None:
        """Raises ToolError."""
        preview = ", ".join(f"{key}={str(value)[:_ARGUMENT_CHARS]}" for key, value in result.items())
        entry = {
            "timestamp": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "operation": operation,
            "arguments": {k: self._masked(v) if isinstance(v, str) else v for k, v in arguments.items()},
            "result_preview": shorten(self._masked(preview), _PREVIEW_CHARS),
        }
        self._append(dumps(entry))

    def _masked(self, text: str) -> str:
        # Cut twice, so that a secret which the last cut would split is still recognised.
        text = text[: 2 * _ARGUMENT_CHARS]
        now = self._services.settings
        known = (
            now.token,
            now.gitea_token,
            now.ollama_api_key,
            now.anthropic_api_key,
            now.anthropic_auth_token,
        )
        for secret in filter(None, known):
            text = text.replace(secret, MASK)
        for pattern in _SECRETS:
            text = pattern.sub(rf"\1{MASK}", text)
        return shorten(text, _ARGUMENT_CHARS)

    def _append(self, line: str) -> None:
        workspace, use = self._workspace, self._services.use
        path = workspace.resolve(FILE, writing=True)
        flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
        with use(Journal).lock(use(Files), [path]), workspace.explaining(path):
            if status := workspace.status(path):
                require_file(path, status)
            with workspace.parent(path, create=True) as (folder, name):
                descriptor = os.open(name, flags, 0o666, dir_fd=folder)
            with open(descriptor, "ab") as file:
                file.write(_continuation(descriptor, line))


def _continuation(descriptor: int, line: str) -> bytes:
    """The line in the log's own encoding and line ending, on a line of its own."""
    head = os.pread(descriptor, 64 * 1024, 0)
    encoding = detect(head)
    ending = ending_at(head.decode(encoding.codec, "replace"), 0)
    encode = Encoding(encoding.codec).encode
    last = encode(ending[-1])
    end = os.pread(descriptor, len(last), max(0, os.fstat(descriptor).st_size - len(last)))
    return encode(("" if head == encoding.bom or end == last else ending) + line + ending)
