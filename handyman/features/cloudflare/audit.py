"""`store/audit.log`: a JSON line for each call that could change the remote workspace.

It is appended to in place. Through the journal, each line would copy the whole log, and undo_edit would
take back the record in place of the user's last edit.
"""

import os
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial
from json import dumps
from typing import Any

from handyman.runtime.call_log.masking import Masker, secrets_of
from handyman.services import Services
from handyman.settings.values import MASK
from handyman.text.encoding import Encoding, detect
from handyman.text.lines import ending_at
from handyman.text.wording import shorten
from handyman.workspace.files import Files
from handyman.workspace.journal.journal import Journal
from handyman.workspace.paths import Workspace, require_file

FILE = "store/audit.log"

_ARGUMENT_CHARS = 2000
_PREVIEW_CHARS = 200
# This log lies in the workspace, and may be committed, so it also masks what the call log lets pass.
_DOUBTFUL = re.compile(
    r"""(_key[\w-]{0,30}["']? *[=:] *|--[\w-]{0,30}_key +|\bbasic +)(?:"[^"]*"?|'[^']*'?|[^\s"'&;]+)""",
    re.IGNORECASE,
)


class Audit:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._workspace = services.use(Workspace)

    def record(self, operation: str, arguments: Mapping[str, object], result: Mapping[str, Any]) -> None:
        """Raises ToolError."""
        masked = partial(_masked, Masker(secrets_of(self._services.settings)))
        preview = ", ".join(f"{key}={str(value)[:_ARGUMENT_CHARS]}" for key, value in result.items())
        entry = {
            "timestamp": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "operation": operation,
            "arguments": {k: masked(v) if isinstance(v, str) else v for k, v in arguments.items()},
            "result_preview": shorten(masked(preview), _PREVIEW_CHARS),
        }
        self._append(dumps(entry))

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


def _masked(masker: Masker, text: str) -> str:
    # Cut twice, so that a secret which the last cut would split is still recognised.
    room = 2 * _ARGUMENT_CHARS
    text = masker.text(masker.known(text[:room])[:room], room)
    return shorten(_DOUBTFUL.sub(rf"\1{MASK}", text), _ARGUMENT_CHARS)


def _continuation(descriptor: int, line: str) -> bytes:
    """The line in the log's own encoding and line ending, on a line of its own."""
    head = os.pread(descriptor, 64 * 1024, 0)
    encoding = detect(head)
    ending = ending_at(head.decode(encoding.codec, "replace"), 0)
    encode = Encoding(encoding.codec).encode
    last = encode(ending[-1])
    end = os.pread(descriptor, len(last), max(0, os.fstat(descriptor).st_size - len(last)))
    return encode(("" if head == encoding.bom or end == last else ending) + line + ending)
