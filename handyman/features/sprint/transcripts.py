"""The transcripts that OllamaDev saves for its tasks."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from handyman.errors import ToolError
from handyman.features.sprint.sprint_files import read_text
from handyman.text.clip import compact_json
from handyman.text.jsonfile import FINITE, parse
from handyman.text.lines import to_lf
from handyman.text.paging import footer, page, page_rows
from handyman.workspace.paths import Workspace

Step = dict[str, Any]

# A timestamp from here up is in milliseconds: that makes it 1973 or later, not beyond the year 5000.
_MILLISECONDS_FROM = 10**11


def as_markdown(workspace: Workspace, task_id: int, start: int, max_chars: int) -> str:
    found = _load(workspace, task_id)
    if not isinstance(found, str):
        found = "\n\n".join([f"# Task {task_id}", *(_section(n, step) for n, step in enumerate(found, 1))])
    return page(found, start, max_chars) or "The transcript is empty."


def as_steps(workspace: Workspace, task_id: int, start: int, max_chars: int) -> list[Step]:
    """Return the steps that fit, from the index `start`. If more remain, a last item says how to go on."""
    found = _load(workspace, task_id)
    steps = [{"content": found}] if isinstance(found, str) else found
    if start and start >= len(steps):
        raise ToolError(f"start {start} is past the end: the last step is {len(steps) - 1}.")
    end = start + len(page_rows(map(compact_json, steps[start:]), max_chars))
    more = [{"partial": footer("Steps", start + 1, end, len(steps), f"start={end}")}]
    return steps[start:end] + (more if end < len(steps) else [])


def _load(workspace: Workspace, task_id: int) -> list[Step] | str:
    stem = f"store/task_transcript_{task_id}"
    text = read_text(workspace, f"{stem}.json")
    if text is None:
        markdown = read_text(workspace, f"{stem}.md")
        if markdown is None:
            raise ToolError(f"Task {task_id} has no transcript: there is no {stem}.json or {stem}.md.")
        return to_lf(markdown)
    value = parse(f"{stem}.json", text, FINITE)
    steps = value.get("steps") if isinstance(value, dict) else value
    if not isinstance(steps, list):
        raise ToolError(f"{stem}.json is not a transcript: expected a list of steps.")
    for number, step in enumerate(steps, 1):
        if not isinstance(step, dict):
            raise ToolError(f"{stem}.json is not a transcript: step {number} is not an object.")
    return steps


def _section(number: int, step: Step) -> str:
    name, role, action = (_text(step.get(key)) for key in ("agentName", "agentRole", "actionType"))
    facts = ", ".join(filter(None, [role, action, _time(step.get("timestamp"))]))
    heading = " ".join(f"## {number}. {name} {facts and f'({facts})'}".split())
    return f"{heading}\n{to_lf(_text(step.get('content')))}".rstrip("\n")


def _text(value: object) -> str:
    return "" if value is None else value if isinstance(value, str) else compact_json(value)


def _time(value: object) -> str:
    if isinstance(value, int | float):
        with suppress(ValueError, OverflowError, OSError):
            seconds = value / 1000 if value >= _MILLISECONDS_FROM else value
            return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S} UTC"
    return _text(value)
