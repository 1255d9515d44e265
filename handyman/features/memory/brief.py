"""A short summary of a project for a new chat: its open issues, latest changes and recent notes."""

from dataclasses import replace

from handyman.features.memory import formatting
from handyman.features.memory.model import Note, ProjectChange
from handyman.features.memory.notes import Notes
from handyman.features.memory.tracker import ChangeLog, Issues
from handyman.services import Services
from handyman.text.wording import shorten

DEFAULT_CHARS = 2000


def brief(services: Services, project: str = "", max_chars: int = DEFAULT_CHARS) -> str:
    most = max_chars // 30
    issues = services.use(Issues).find(project, "open", limit=most)
    changes = services.use(ChangeLog).find(project, limit=most)
    notes = services.use(Notes).newest(project, most)
    home = notes.project
    if not (issues.total or changes.total or notes.total):
        others = tuple(dict.fromkeys(notes.elsewhere + issues.elsewhere + changes.elsewhere))
        return shorten(
            formatting.nothing(replace(notes, elsewhere=others), "notes, changes or open issues"), max_chars
        )
    sections = {
        f"Open issues ({issues.total})": [formatting.issue_line(item.issue, home) for item in issues.items],
        f"Latest changes ({changes.total})": [_change(change, home) for change in changes.items],
        f"Recent notes ({notes.total})": [_note(note, home) for note in notes.items],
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


def _change(change: ProjectChange, home: str) -> str:
    last = "".join(
        f"; last step, {step.date}: {formatting.one_line(step.step, 80)}" for step in change.steps[-1:]
    )
    return formatting.change_line(change, home) + last


def _note(note: Note, home: str) -> str:
    where = "" if note.project == home else f"project {note.project}, "
    return f"{note.key} ({where}{note.updated_at[:10]}): {formatting.one_line(note.content, 160)}"
