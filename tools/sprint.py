"""The tools for a sprint's backlog, phase artifacts and transcripts."""

import stat

from handyman.advice import advice
from handyman.errors import ToolError
from handyman.features.sprint import transcripts
from handyman.features.sprint.sprint_files import BACKLOG, PHASES, artifact_name, read_text, with_task
from handyman.runtime.threads import in_thread
from handyman.runtime.workers.pool import Workers
from handyman.services import Context
from handyman.text.lines import ending_at, line_count, to_lf, with_ending
from handyman.text.paging import page
from handyman.text.wording import count, size
from handyman.workspace.editor import Editor
from handyman.workspace.paths import Workspace

_EVALUATE = "handyman.features.sprint.outcome:evaluate"
_EVALUATE_SECONDS = 60


def create_sprint_task(
    ctx: Context, title: str, description: str, tier: str = "5", priority: str = "medium"
) -> str:
    editor = ctx.use(Editor)
    path = editor.target(BACKLOG)
    with editor.editing(ctx.tool, path) as plan:
        document = plan.read_or_new(path)
        plan.update(document, with_task(document.text, title, description, tier, priority))
    return f"Added the task to {BACKLOG} ({plan.receipt})."


def list_phase_artifacts(ctx: Context, cycle_id: int) -> str:
    names = (artifact_name(cycle_id, phase) for phase in PHASES)
    found = {name: ctx.use(Workspace).status(name) for name in names}
    rows = [
        f"{name} ({size(status.st_size)})"
        for name, status in found.items()
        if status and not stat.S_ISDIR(status.st_mode)
    ]
    return "\n".join(rows) or f"Cycle {cycle_id} has no artifacts yet."


def read_phase_artifact(ctx: Context, cycle_id: int, phase: str, start: int = 0) -> str:
    name = artifact_name(cycle_id, phase)
    text = read_text(ctx.use(Workspace), name)
    if text is None:
        raise ToolError(f"{name} was not found." + advice("update_phase_artifact writes it."))
    return page(to_lf(text), start, ctx.max_chars) or f"{name} is empty."


def update_phase_artifact(ctx: Context, cycle_id: int, phase: str, content: str) -> str:
    editor = ctx.use(Editor)
    name = artifact_name(cycle_id, phase)
    path = editor.target(name)
    with editor.editing(ctx.tool, path) as plan:
        document = plan.read_or_new(path)
        plan.update(document, with_ending(content, ending_at(document.text, 0)))
    return f"Wrote {name}: {count(line_count(content), 'line')} ({plan.receipt})."


async def evaluate_sprint_outcome(ctx: Context, cycle_id: int, phase: str, goal: str = "") -> object:
    workspace, name = ctx.use(Workspace), artifact_name(cycle_id, phase)
    artifact = await in_thread(read_text, workspace, name)
    discovery = None if goal else await in_thread(read_text, workspace, artifact_name(cycle_id, PHASES[0]))
    return await ctx.use(Workers).run(
        _EVALUATE, name, artifact, goal, discovery or "", seconds=_EVALUATE_SECONDS, what=f"Reading {name}"
    )


def get_task_transcript(
    ctx: Context, task_id: int, format: str = "markdown", start: int = 0
) -> str | list[transcripts.Step]:
    show = transcripts.as_steps if format == "json" else transcripts.as_markdown
    return show(ctx.use(Workspace), task_id, start, ctx.max_chars)
