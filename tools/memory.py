"""Notes, projects, and the brief that starts a new chat."""

from dataclasses import replace

from handyman.features.memory import brief, formatting
from handyman.features.memory.formatting import passage
from handyman.features.memory.model import Note, NotFoundError
from handyman.features.memory.notes import Notes
from handyman.features.memory.projects import Overview, Projects
from handyman.features.memory.recall import Recall
from handyman.services import Context
from handyman.text import terms
from handyman.text.clip import clip_text, fitting
from handyman.text.paging import FOOTER_CHARS
from handyman.text.wording import count

_PASSAGE_CHARS = 600


def store_context(ctx: Context, key: str, content: str, project: str = "") -> str:
    stored = ctx.use(Notes).store(key, content, project)
    verb = "Stored" if stored.is_new else "Replaced" if stored.edit_id else "Already stored:"
    alias = f" (alias '{key}')" if key != stored.note.key else ""
    text = f"{verb} '{stored.note.key}'{alias} in project {stored.note.project}."
    return formatting.answer(ctx, text + formatting.undoable(stored.edit_id))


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
            return formatting.answer(ctx, _whole(ctx, key, project, offset))
        except NotFoundError:
            if not searching:
                raise
    if searching:
        missed = f"No note has the key '{formatting.one_line(key, 80)}'. By keyword:\n" if key.strip() else ""
        return formatting.answer(ctx, missed + _search(ctx, keyword, project, limit, sort_by, offset))
    found = ctx.use(Notes).newest(project, limit, offset, by_key=sort_by == "key")
    return formatting.answer(
        ctx, formatting.listing(found, "notes", formatting.note_heading, offset, ctx.max_chars)
    )


def _whole(ctx: Context, key: str, project: str, offset: int) -> str:
    notes = ctx.use(Notes).get(key, project)
    via = f"\nMatched via: alias '{key}'"
    headings = [formatting.note_heading(note) + (via if note.key != key else "") for note in notes]
    others = [f"\n\n{heading}\n{note.content}" for heading, note in zip(headings[1:], notes[1:], strict=True)]
    text = "".join([notes[0].content, *others])
    return f"{headings[0]}\n{formatting.page(text, offset, ctx.max_chars - len(headings[0]) - 1)}"


def _search(ctx: Context, query: str, project: str, limit: int, sort_by: str, offset: int) -> str:
    found = ctx.use(Recall).search(query, project, offset + limit)
    notes = found.items[offset:]
    room = ctx.max_chars - len(found.notice)
    size = max(150, min(_PASSAGE_CHARS, (room - FOOTER_CHARS) // max(1, len(notes)) - 130))

    def entry(note: Note) -> str:
        cut = f" (part of {len(note.content)} characters; key gives all)" if len(note.content) > size else ""
        return f"{formatting.note_heading(note)}{cut}\n{passage(note.content, query, size)}\n"

    if sort_by:
        # Only what this page shows is sorted, since `offset` counts by rank.
        shown = notes[: len(fitting(list(map(entry, notes)), room - FOOTER_CHARS)) or 1]
        notes = sorted(shown, key=lambda note: getattr(note, sort_by), reverse=sort_by == "updated_at")
    text = formatting.listing(replace(found, items=notes), "matching notes", entry, offset, room)
    return text.removesuffix("\n") + (f"\n[{found.notice}]" if found.notice else "")


def clear_context(ctx: Context, key: str | None = None, project: str = "") -> str:
    notes, edit_id = ctx.use(Notes).clear(key, project)
    what = count(len(notes), "note") if key is None else f"'{notes[0].key}'"
    text = f"Cleared {what} from project {notes[0].project}."
    return formatting.answer(ctx, text + formatting.undoable(edit_id))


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
    return formatting.answer(ctx, f"'{alias_name}' now names {meaning}.{before}")


def list_projects(ctx: Context) -> str:
    projects = ctx.use(Projects)
    current = projects.current()
    lines = [_project_line(overview, current) for overview in projects.overviews()]
    text = "\n".join(lines) or f"No projects yet. What is stored here goes to project {current}."
    return formatting.answer(ctx, clip_text(text, ctx.max_chars, "Older projects are left out."))


def _project_line(overview: Overview, current: str) -> str:
    project = overview.project
    counts = {"note": overview.notes, "open issue": overview.open_issues, "change": overview.changes}
    facts = [f"updated {overview.updated_at[:16]}", *(count(n, noun) for noun, n in counts.items() if n)]
    aliases = f"; aliases: {', '.join(project.aliases)}" if project.aliases else ""
    mark = " (current)" if project.name == current else ""
    return f"{project.name}{mark}: {', '.join(facts)}{aliases}"


def get_project_brief(ctx: Context, project: str = "", max_chars: int = brief.DEFAULT_CHARS) -> str:
    return formatting.answer(ctx, brief.brief(ctx.services, project, min(max_chars, ctx.max_chars)))
