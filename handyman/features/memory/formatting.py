"""Words the memory's data as text for a model."""

from collections.abc import Callable
from typing import Any, TypeVar

from handyman.advice import advice
from handyman.features.memory.model import Found, Issue, Note, ProjectChange, Step
from handyman.features.memory.projects import ALL
from handyman.features.memory.store import Store
from handyman.services import Context
from handyman.text import bm25, paging, terms
from handyman.text.paging import pieces
from handyman.text.wording import count, shorten

T = TypeVar("T")


def answer(ctx: Context, text: str) -> str:
    """Append the store's pending notices to an answer, such as that it was restored."""
    notices = ctx.use(Store).notices
    told, notices[:] = notices[:], []
    return "\n".join([text, *(f"[{notice}]" for notice in told)])


def one_line(text: str, limit: int) -> str:
    return shorten(" ".join(text[: 4 * limit].split()), limit)


def undoable(edit_id: int | None) -> str:
    return advice(f"undo_edit {edit_id} takes it back.") if edit_id else ""


def note_heading(note: Note) -> str:
    return f"Key: {note.key}\nProject: {note.project}, updated {note.updated_at[:10]}"


def issue_line(issue: Issue, home: str) -> str:
    """Describe an issue in one line, naming its project unless that is `home`."""
    return f"{issue.key}{_away(issue.project, home)} [{issue.status}] {one_line(issue.title, 160)}"


def change_line(change: ProjectChange, home: str) -> str:
    steps = f", {count(len(change.steps), 'step')}" if change.steps else ""
    facts = f"{change.change_type}, {change.created_at[:10]}{steps}"
    return f"{change.key}{_away(change.project, home)} [{facts}] {one_line(change.summary, 200)}"


def step_text(step: Step) -> str:
    more = [step.details, step.files_changed and f"Files: {step.files_changed}"]
    return "\n  ".join([f"{step.date}: {step.step}", *filter(None, more)])


def issue_text(issue: Issue, changes: list[ProjectChange]) -> str:
    lines = [
        f"Issue: {issue.key}",
        f"Title: {issue.title}",
        f"Status: {issue.status}",
        f"Project: {issue.project}, created {issue.created_at[:10]}, updated {issue.updated_at[:10]}",
        issue.fixed_in_commit and f"Fixed in commit: {issue.fixed_in_commit}",
        issue.description,
    ]
    return "\n".join(filter(None, lines)) + section(
        "Linked changes", [change_line(c, issue.project) for c in changes]
    )


def change_text(change: ProjectChange, issues: list[Issue]) -> str:
    return (
        f"Change: {change.key} [{change.change_type}]\n"
        f"Project: {change.project}, recorded {change.created_at[:10]}\n{change.summary}"
        + section("Steps", list(map(step_text, change.steps)))
        + section("Linked issues", [issue_line(issue, change.project) for issue in issues])
    )


def section(title: str, lines: list[str]) -> str:
    return f"\n{title}:" + "".join(f"\n- {line}" for line in lines) if lines else ""


def nothing(found: Found[Any], what: str) -> str:
    where = "any project" if found.project == ALL else f"project {found.project}"
    others = ", ".join(f"'{name}'" for name in found.elsewhere)
    there = advice(f"There are some in project {others}: name it, or use '*'.") if others else ""
    return f"No {what} in {where}.{there}"


def listing(found: Found[T], what: str, line: Callable[[T], str], offset: int, max_chars: int) -> str:
    """List as many items as fit, and name the offset that continues."""
    if not found.total:
        return nothing(found, what)
    if not found.items:
        return f"There are only {found.total}. Use a lower offset."
    lines = (shorten(line(item), max_chars - paging.FOOTER_CHARS) for item in found.items)
    return paging.listing(what.split()[-1].capitalize(), lines, offset, found.total, max_chars)


def page(text: str, offset: int, max_chars: int) -> str:
    """Return as much of the text from `offset` as fits, and name the offset that continues."""
    if offset and offset >= len(text):
        return f"[It has only {len(text)} characters. Use a lower offset.]"
    return paging.page(text, offset, max_chars, "offset")


def _away(project: str, home: str) -> str:
    return "" if project == home else f" (project {project})"


def passage(text: str, query: str, size: int) -> str:
    """Return at most `size` characters around the query's best match, with `…` where the text goes on."""
    if len(text) <= size:
        return text
    spans = list(pieces(text, size // 3))
    scores = _scores([text[start:end] for start, end in spans], query)
    # Three pieces are shown, and a match counts most in the middle one.
    middle = max(
        sorted(scores),
        key=lambda at: scores.get(at - 1, 0) + 2 * scores[at] + scores.get(at + 1, 0),
        default=0,
    )
    first = max(0, min(middle - 1, len(spans) - 3))
    start, end = spans[first][0], spans[first + 2][1]
    return ("…" if start > 0 else "") + text[start:end].strip() + ("…" if end < len(text) else "")


def _scores(texts: list[str], query: str) -> dict[int, float]:
    """Score the texts that match in any way by which a search finds a note: by word, prefix or symbol."""
    words = {part: 1.0 for word in terms.asked(query) for part in (word.text, *word.parts)}
    prefixes = {f"{word[: max(4, len(word) - 3)]}*": 0.5 for word in words if word.isalpha()}
    ranked = bm25.rank(([text] for text in texts), [1.0], words | prefixes)
    return ranked or {at: 1.0 for at, text in enumerate(texts) if query.strip() in text}
