"""Notes, projects, and the brief that starts a new chat."""

from dataclasses import replace
from functools import partial

from handyman.features.memory import formatting
from handyman.features.memory.formatting import answer, listing, page, passage, undoable
from handyman.features.memory.model import Note, NotFoundError, ProjectChange
from handyman.features.memory.notes import Notes
from handyman.features.memory.projects import Overview, Projects
from handyman.features.memory.recall import Recall
from handyman.features.memory.tracker import ChangeLog, Issues
from handyman.features.second_places import in_all_files
from handyman.services import Context
from handyman.text import terms
from handyman.text.clip import clip_text, fitting
from handyman.text.paging import FOOTER_CHARS
from handyman.text.wording import count, shorten

_PASSAGE_CHARS = 600
_BRIEF_CHARS = 2000
_NEWEST_SHOWN = 3


def store_context(ctx: Context, key: str, content: str, project: str = "") -> str:
    stored = ctx.use(Notes).store(key, content, project)
    verb = "Stored" if stored.is_new else "Replaced" if stored.edit_id else "Already stored:"
    alias = f" (alias '{key}')" if key != stored.note.key else ""
    text = f"{verb} '{stored.note.key}'{alias} in project {stored.note.project}."
    return answer(ctx, text + undoable(stored.edit_id))


def query_context(
    ctx: Context,
    keyword: str = "",
    key: str = "",
    project: str = "",
    limit: int = 10,
    sort_by: str = "",
    offset: int = 0,
) -> str:
    searching = terms.is_search(keyword)
    if key.strip():
        try:
            return answer(ctx, _whole(ctx, key, project, offset))
        except NotFoundError:
            if not searching:
                raise
    if searching:
        missed = f"No note has the key '{formatting.one_line(key, 80)}'. By keyword:\n" if key.strip() else ""
        return answer(ctx, missed + _search(ctx, keyword, project, limit, sort_by, offset))
    found = ctx.use(Notes).newest(project, limit, offset, by_key=sort_by == "key")
    # A small model seldom goes on to ask for a note's text.
    entry = partial(_brief_note, home=found.project) if ctx.strict else formatting.note_heading
    return answer(ctx, listing(found, "notes", entry, offset, ctx.max_chars))


def _whole(ctx: Context, key: str, project: str, offset: int) -> str:
    notes = ctx.use(Notes).get(key, project)
    via = f"\nMatched via: alias '{key}'"
    headings = [formatting.note_heading(note) + (via if note.key != key else "") for note in notes]
    others = [f"\n\n{heading}\n{note.content}" for heading, note in zip(headings[1:], notes[1:], strict=True)]
    text = "".join([notes[0].content, *others])
    return f"{headings[0]}\n{page(text, offset, ctx.max_chars - len(headings[0]) - 1)}"


def _search(ctx: Context, query: str, project: str, limit: int, sort_by: str, offset: int) -> str:
    found = ctx.use(Recall).search(query, project, offset + limit)
    notes = found.items[offset:]
    room = ctx.max_chars - len(found.notice)
    size = max(150, min(_PASSAGE_CHARS, (room - FOOTER_CHARS) // max(1, len(notes)) - 130))

    def entry(note: Note) -> str:
        if ctx.strict and note.project == found.project:
            # A small model overlooks a bare value below a heading.
            return f"{note.key}: {passage(note.content, query, size)}"
        cut = f" (part of {len(note.content)} characters; key gives all)" if len(note.content) > size else ""
        return f"{formatting.note_heading(note)}{cut}\n{passage(note.content, query, size)}\n"

    if sort_by:
        # Only what this page shows is sorted, since `offset` counts by rank.
        shown = notes[: len(fitting(list(map(entry, notes)), room - FOOTER_CHARS)) or 1]
        notes = sorted(shown, key=lambda note: getattr(note, sort_by), reverse=sort_by == "updated_at")
    text = listing(replace(found, items=notes), "matching notes", entry, offset, room)
    text += "" if found.total else _instead(ctx, query, project)
    return text.removesuffix("\n") + (f"\n[{found.notice}]" if found.notice else "")


def _instead(ctx: Context, query: str, project: str) -> str:
    """Return what to append to a search that found no note. The fact may be in other words, or in a file."""
    newest = ctx.use(Notes).newest(project, _NEWEST_SHOWN)
    text = formatting.section(
        "The newest notes", [_brief_note(note, newest.project) for note in newest.items]
    )
    return "\n".join([text, *in_all_files(ctx, query)])


def clear_context(ctx: Context, key: str | None = None, project: str = "") -> str:
    notes, edit_id = ctx.use(Notes).clear(key, project)
    what = count(len(notes), "note") if key is None else f"'{notes[0].key}'"
    text = f"Cleared {what} from project {notes[0].project}."
    return answer(ctx, text + undoable(edit_id))


def add_project_alias(
    ctx: Context, alias_name: str, canonical_name: str = "", context_key: str = "", project: str = ""
) -> str:
    if context_key:
        note, earlier = ctx.use(Notes).add_alias(alias_name, context_key, project or canonical_name)
        meaning = f"the note '{note.key}' in project {note.project}"
    else:
        name, earlier = ctx.use(Projects).add_alias(alias_name, canonical_name or project)
        meaning = f"project {name}"
    before = f" It named '{earlier}'." if earlier else ""
    return answer(ctx, f"'{alias_name}' now names {meaning}.{before}")


def list_projects(ctx: Context) -> str:
    projects = ctx.use(Projects)
    current = projects.current()
    lines = [_project_line(overview, current) for overview in projects.overviews()]
    text = "\n".join(lines) or f"No projects yet. What is stored here goes to project {current}."
    return answer(ctx, clip_text(text, ctx.max_chars, "Older projects are left out."))


def _project_line(overview: Overview, current: str) -> str:
    project = overview.project
    counts = {"note": overview.notes, "open issue": overview.open_issues, "change": overview.changes}
    facts = [f"updated {overview.updated_at[:16]}", *(count(n, noun) for noun, n in counts.items() if n)]
    aliases = f"; aliases: {', '.join(project.aliases)}" if project.aliases else ""
    mark = " (current)" if project.name == current else ""
    return f"{project.name}{mark}: {', '.join(facts)}{aliases}"


def get_project_brief(ctx: Context, project: str = "", max_chars: int = _BRIEF_CHARS) -> str:
    return answer(ctx, _brief(ctx, project, min(max_chars, ctx.max_chars)))


def _brief(ctx: Context, project: str, max_chars: int) -> str:
    """Summarise a project for a new chat: its open issues, latest changes and recent notes."""
    most = max_chars // 30
    issues = ctx.use(Issues).find(project, "open", limit=most)
    changes = ctx.use(ChangeLog).find(project, limit=most)
    notes = ctx.use(Notes).newest(project, most)
    home = notes.project
    if not (issues.total or changes.total or notes.total):
        others = tuple(dict.fromkeys(notes.elsewhere + issues.elsewhere + changes.elsewhere))
        text = formatting.nothing(replace(notes, elsewhere=others), "notes, changes or open issues")
        return shorten(text, max_chars)
    sections = {
        f"Open issues ({issues.total})": [formatting.issue_line(item.issue, home) for item in issues.items],
        f"Latest changes ({changes.total})": [_brief_change(change, home) for change in changes.items],
        f"Recent notes ({notes.total})": [_brief_note(note, home) for note in notes.items],
    }
    heading = f"Project: {shorten(home)}"
    room = max_chars - len(heading) - sum(len(title) + 2 for title, lines in sections.items() if lines)
    width = max(30, room // 3 - 3)
    kept: dict[str, list[str]] = {title: [] for title in sections}
    # The sections take turns, so that a hundred issues do not crowd out the notes.
    for turn in range(most):
        for title, lines in sections.items():
            if len(kept[title]) == turn < len(lines) and len(line := shorten(lines[turn], width)) + 3 <= room:
                kept[title].append(line)
                room -= len(line) + 3
    return heading + "".join(formatting.section(title, lines) for title, lines in kept.items())


def _brief_change(change: ProjectChange, home: str) -> str:
    line = formatting.change_line(change, home)
    if not change.steps:
        return line
    last = change.steps[-1]
    return f"{line}; last step, {last.date}: {formatting.one_line(last.step, 80)}"


def _brief_note(note: Note, home: str) -> str:
    where = "" if note.project == home else f"project {note.project}, "
    return f"{note.key} ({where}{note.updated_at[:10]}): {formatting.one_line(note.content, 160)}"
