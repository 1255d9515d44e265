"""Shows an edit of the journal as a diff.

The journal keeps what an edit replaced, and only a digest of what it wrote. That text is what the next edit
of the same target replaced, or else what is there now.
"""

import json
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from rapidfuzz.distance import Postfix, Prefix

from handyman import limits
from handyman.errors import ToolError
from handyman.features.memory.entries import Entries
from handyman.runtime.call_log.masking import Masker, secrets_of
from handyman.server.dashboard.query import Query
from handyman.text.encoding import decode, is_binary
from handyman.text.lines import to_lf
from handyman.text.wording import shorten, size
from handyman.workspace.edits.diff import sections
from handyman.workspace.files import Files
from handyman.workspace.journal.changes import State, Subject
from handyman.workspace.journal.journal import Journal
from handyman.workspace.journal.records import Edit, Record

Line = tuple[str, int | None, int | None, str]
"""A sign (space, -, + or @ for a gap), the old and the new line number, and the text."""

_BYTES = 2 * limits.MIB
_TARGETS = 20
_LINES = 600
_COMPARED_LINES = 10_000
_CONTEXT = 3
_GAP: Line = ("@", None, None, "")
_READ_BY = {"note": "query_context", "issue": "get_issue_details"}


def diffs(query: Query, edit: Edit) -> dict[str, object]:
    records = list(enumerate(query.services.use(Journal).records.changes(edit.id)))
    # The folders that were made for a file say nothing that its path does not.
    telling = [(at, record) for at, record in records if _kind(record) != "folder"] or records
    return {
        "targets": [_target(query, edit, at, record) for at, record in telling[:_TARGETS]],
        "left_out": max(0, len(telling) - _TARGETS),
    }


def compare(before: str, after: str) -> Iterator[Line]:
    """Yield the changed lines of two texts, with a few unchanged ones around each change."""
    before, after = to_lf(before), to_lf(after)
    old, new = (text.removesuffix("\n").split("\n") if text else [] for text in (before, after))
    head = before.count("\n", 0, Prefix.similarity(before, after))
    tail = Postfix.similarity(old[head:], new[head:])
    start, end = max(0, head - _CONTEXT), max(0, tail - _CONTEXT)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if min(len(old), len(new)) > _COMPARED_LINES:
        raise ToolError(f"The changes span more than {_COMPARED_LINES:,} lines, too many to compare.")
    for section in sections(old, new):
        old_first, new_first = start + section.old.start + 1, start + section.new.start + 1
        if section.changed:
            yield from (("-", number, None, text) for number, text in enumerate(old[section.old], old_first))
            yield from (("+", None, number, text) for number, text in enumerate(new[section.new], new_first))
        else:
            rows = [(" ", old_first + n, new_first + n, text) for n, text in enumerate(old[section.old])]
            yield from [*rows[:_CONTEXT], _GAP, *rows[-_CONTEXT:]] if len(rows) > 2 * _CONTEXT + 1 else rows


def _target(query: Query, edit: Edit, position: int, record: Record) -> dict[str, object]:
    kind = _kind(record)
    name = record.target if edit.subject == Files.name else f"{kind} {unquote(record.target.split('/')[2])}"
    action = "created" if record.before is None else "deleted" if record.after is None else "changed"
    masker = Masker(secrets_of(query.services.settings))
    name = masker.known(name) + ("/" if kind == "folder" else "")
    found: dict[str, object] = {"name": name, "action": action, "lines": []}
    if kind == "folder":
        return found
    if not query.may(reader := _READ_BY.get(kind, "read_file")):
        return found | {"remark": f"The content is not shown, because --tools leaves out {reader}."}
    try:
        before = _bounded(query.services.use(Journal).records.content(edit.id, position))
        after, exact = _written(query, edit, record)
        lines = list(compare(*(masker.known(_text(data, kind)) for data in (before, after))))
    except ToolError as error:
        return found | {"remark": str(error)}
    counts = {
        word: sum(line[0] == sign for line in lines) for word, sign in (("added", "+"), ("removed", "-"))
    }
    remarks = {
        "Something else has changed this since, and the diff includes that.": not exact,
        f"The first {_LINES} of {len(lines):,} lines.": len(lines) > _LINES,
        "No line differs, except perhaps in its ending or encoding.": exact and not any(counts.values()),
    }
    shown = [(*line[:3], shorten(line[3], 1000)) for line in lines[:_LINES]] if any(counts.values()) else []
    return found | counts | {"lines": shown, "remark": " ".join(text for text, due in remarks.items() if due)}


def _written(query: Query, edit: Edit, record: Record) -> tuple[bytes, bool]:
    """Return the next known content of the target, and whether it is what the edit wrote."""
    if record.after is None:
        return b"", True
    use = query.services.use
    records = use(Journal).records
    later = [other for other in records.newest(10_000, edit.subject, record.target) if other.id > edit.id]
    for other in reversed(later):
        for position, change in enumerate(records.changes(other.id)):
            if change.target == record.target:
                return _bounded(records.content(other.id, position)), change.before == record.after
    subject: Subject = use(Files) if edit.subject == Files.name else use(Entries)
    with subject.read(record.target) as (state, content):
        data = _bounded(content)
    return data, state is not None and state.holding([data]) == record.after


def _kind(record: Record) -> str:
    return (record.after or record.before or State("file")).kind


def _bounded(chunks: Iterable[bytes]) -> bytes:
    data = b""
    for chunk in chunks:
        data += chunk
        if len(data) > _BYTES:
            raise ToolError(f"Over {size(_BYTES)}, too large for a diff.")
    return data


def _text(data: bytes, kind: str) -> str:
    if kind in _READ_BY and data:
        fields: dict[str, str] = json.loads(data)
        return fields.get("content") or "\n".join(f"{name}: {text}" for name, text in fields.items() if text)
    if is_binary(data):
        raise ToolError("A binary file.")
    return decode(data)[0]
