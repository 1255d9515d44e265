"""Writes an archive as JSON, which can be read back, or as Markdown for people."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import ClassVar, Literal, TypeVar

from pydantic import TypeAdapter, ValidationError

from handyman.errors import HandymanError
from handyman.features.memory import dates
from handyman.features.memory.archive import Archive
from handyman.features.memory.model import Issue, Note, ProjectChange
from handyman.text.clip import compact_json
from handyman.text.encoding import decode, has_surrogate
from handyman.text.jsonfile import STRICT, parse
from handyman.text.wording import shorten

T = TypeVar("T")

_FORMAT = "handyman-memory"
_VERSION = 1
_CLOCK = re.compile(
    r"(?P<hour>[0-9]{1,2})(?P<rest>:[0-9]{2}[0-9:.]*)\s*(?P<half>[ap]m)?\s*(?:utc|gmt)?(?P<zone>.*)",
    re.IGNORECASE,
)
_MARKUP = re.compile(r"[\\`*_\[\]<>&#|~]")


@dataclass(kw_only=True)
class _Document(Archive):
    # A misspelt field would otherwise be dropped silently.
    __pydantic_config__: ClassVar = {"extra": "forbid"}

    format: Literal["handyman-memory"]
    version: Literal[1]


def to_json(archive: Archive) -> str:
    document = {"format": _FORMAT, "version": _VERSION, **asdict(archive)}
    return json.dumps(document, ensure_ascii=False, indent=1) + "\n"


def from_json(data: bytes) -> Archive:
    document = parse("it", decode(data)[0], STRICT)
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise HandymanError(f'it is not the JSON that `handyman export` writes, with "format": "{_FORMAT}".')
    if isinstance(document.get("version"), int) and document["version"] > _VERSION:
        raise HandymanError("it is from a newer release of Handyman. Upgrade Handyman.")
    try:
        if has_surrogate(compact_json(document)):
            raise HandymanError("it holds bytes or escapes that are not Unicode text.")
        return TypeAdapter(_Document).validate_python(_with_plain_times(document))
    except ValidationError as error:
        first = error.errors()[0]
        raise HandymanError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    except RecursionError:
        raise HandymanError("it is nested too deeply.") from None


def _with_plain_times(value: object, name: str = "") -> object:
    """Normalise the times, because they are compared as text and may have been edited by hand."""
    if isinstance(value, dict):
        return {key: _with_plain_times(member, key) for key, member in value.items()}
    if isinstance(value, list):
        return [_with_plain_times(item) for item in value]
    if isinstance(value, str) and name.endswith("_at"):
        return _plain_time(name, value)
    return dates.tidied(value) if isinstance(value, str) and name == "date" else value


def _plain_time(name: str, text: str) -> str:
    try:
        try:
            time = datetime.fromisoformat(text)
        except ValueError:
            time = datetime.fromisoformat(f"{dates.day(name, text)} {_clock(text)}")
        return (time.astimezone(UTC) if time.tzinfo else time).isoformat(" ", "seconds")[:19]
    except (ValueError, OverflowError):
        raise HandymanError(
            f"'{name}': '{shorten(text)}' is not a real time. Write it like 2026-05-13 14:30:00."
        ) from None


def _clock(text: str) -> str:
    """Return the time of day in `text`, in ISO form."""
    found = _CLOCK.search(text)
    if found is None:
        return "00:00"
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + (12 if found["half"].lower() == "pm" else 0)
    return f"{hour:02}{found['rest']}{found['zone']}"


def to_markdown(archive: Archive) -> str:
    return "\n\n".join(_blocks(archive)) + "\n"


def _blocks(archive: Archive) -> Iterator[str]:
    notes = _grouped(archive.notes, lambda note: note.project)
    issues = _grouped(archive.issues, lambda issue: issue.project)
    changes = _grouped(archive.changes, lambda change: change.project)
    aliases = _grouped(archive.note_aliases, lambda alias: (alias.project, alias.key))
    by_issue = _grouped(archive.links, lambda link: (link.issue_project, link.issue_key))
    by_change = _grouped(archive.links, lambda link: (link.change_project, link.change_key))
    yield "# Memory"
    for project in sorted(archive.projects, key=lambda project: project.name):
        name = project.name
        yield f"## {_plain(name)}"
        if project.aliases:
            yield f"Also called {_plain(', '.join(project.aliases))}."
        for note in notes[name]:
            yield from _note(note, [alias.alias for alias in aliases[name, note.key]])
        for issue in issues[name]:
            yield from _issue(issue, [link.change_key for link in by_issue[name, issue.key]])
        for change in changes[name]:
            yield from _change(change, [link.issue_key for link in by_change[name, change.key]])


def _grouped(items: Iterable[T], key: Callable[[T], object]) -> defaultdict[object, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _note(note: Note, aliases: list[str]) -> Iterator[str]:
    yield f"### Note: {_plain(note.key)}"
    yield f"Updated {note.updated_at} UTC." + _also("Also called", aliases)
    yield _quoted(note.content)


def _issue(issue: Issue, linked: list[str]) -> Iterator[str]:
    yield f"### Issue: {_plain(issue.key)}"
    yield f"**{_plain(issue.title)}** ({issue.status})"
    yield (
        f"Created {issue.created_at} UTC, updated {issue.updated_at} UTC."
        + _also("Fixed in", [issue.fixed_in_commit] if issue.fixed_in_commit else [])
        + _also("Changes:", linked)
    )
    if issue.description:
        yield _quoted(issue.description)


def _change(change: ProjectChange, linked: list[str]) -> Iterator[str]:
    yield f"### Change: {_plain(change.key)}"
    yield f"Type {change.change_type}, recorded {change.created_at} UTC." + _also("Issues:", linked)
    yield _quoted(change.summary)
    for step in change.steps:
        yield f"**{_plain(step.date)}** {_plain(step.step)}"
        if step.files_changed:
            yield f"Files: {_plain(step.files_changed)}"
        if step.details:
            yield _quoted(step.details)


def _also(label: str, names: list[str]) -> str:
    return f" {label} {_plain(', '.join(names))}." if names else ""


def _plain(text: str) -> str:
    """Put the text on one line, and escape its Markdown."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _quoted(text: str) -> str:
    """Put the text in a code fence, so that its own markup cannot swallow the rest of the page."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"
