"""The audit log, `store/audit.log`, which gets a JSON line for each call that could change the Computer.

It is appended to in place. Through the journal, each line would copy the whole log, and undo_edit would
take back the record in place of the user's last edit.
"""

import os
from collections.abc import Mapping
from datetime import UTC, datetime
from json import dumps
from typing import Any

from handyman.runtime.call_log.masking import Masker, secrets_of
from handyman.services import Services
from handyman.text.encoding import Encoding, detect
from handyman.text.lines import ending_at
from handyman.workspace.files import Files
from handyman.workspace.journal.journal import Journal
from handyman.workspace.paths import Workspace, require_file

FILE = "store/audit.log"

_ARGUMENT_CHARS = 2000
_PREVIEW_CHARS = 200


def record(
    services: Services, operation: str, arguments: Mapping[str, str], result: Mapping[str, Any]
) -> None:
    """Append one entry. Raise ToolError if the log cannot be written."""
    # This log lies in the workspace and may be committed, so it masks more than the call log does.
    masker = Masker(secrets_of(services.settings), strict=True)
    preview = ", ".join(f"{key}={value}" for key, value in result.items())
    entry = {
        "timestamp": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "operation": operation,
        "arguments": {name: masker.start(text, _ARGUMENT_CHARS) for name, text in arguments.items()},
        "result_preview": masker.start(preview, _PREVIEW_CHARS),
    }
    _append(services, dumps(entry))


def _append(services: Services, line: str) -> None:
    workspace = services.use(Workspace)
    path = workspace.resolve(FILE, writing=True)
    flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
    with services.use(Journal).lock(services.use(Files), [path]), workspace.explaining(path):
        if status := workspace.status(path):
            require_file(path, status)
        with workspace.parent(path, create=True) as (folder, name):
            descriptor = os.open(name, flags, 0o666, dir_fd=folder)
        with open(descriptor, "ab") as file:
            file.write(_continuation(descriptor, line))


def _continuation(descriptor: int, line: str) -> bytes:
    """Return the bytes that add `line` as a line of its own, in the log's encoding and line ending."""
    head = os.pread(descriptor, 64 * 1024, 0)
    encoding = detect(head)
    ending = ending_at(head.decode(encoding.codec, "replace"), 0)
    encode = Encoding(encoding.codec).encode
    last = encode(ending[-1])
    end = os.pread(descriptor, len(last), max(0, os.fstat(descriptor).st_size - len(last)))
    return encode(("" if head == encoding.bom or end == last else ending) + line + ending)
