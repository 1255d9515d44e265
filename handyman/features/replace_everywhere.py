"""Replaces a text in every file of a folder, as one edit."""

import re

from handyman.errors import ToolError
from handyman.features.guards.review import review
from handyman.services import Context
from handyman.text.lines import to_lf
from handyman.text.wording import count, joined
from handyman.workspace.editor import Editor
from handyman.workspace.edits import operations
from handyman.workspace.missed_edit import lines_with

_MOST_LINES = 2000


def replace_everywhere(ctx: Context, folder: str, old: str, new: str, encoding: str) -> str:
    """Only whole words count, since nobody has looked at what else a short name may be part of."""
    found = lines_with(ctx.services, old, folder, _MOST_LINES)
    if found.more or found.timed_out:
        raise ToolError(f"Nothing was changed: {folder} is too large for that. Give a folder in it as path.")
    paths = list(dict.fromkeys(hit.path for hit in found.hits))
    changed, matches, remarks = [], 0, ""
    with ctx.use(Editor).editing(ctx.tool, *paths) as plan:
        for path in paths:
            document = plan.read(path, encoding)
            if _has_whole(to_lf(document.text), to_lf(old)):
                replaced = operations.replace(document.text, to_lf(old), new, every=True, words_first=True)
                remarks += review(ctx, path, document.text, replaced.text)
                plan.update(document, replaced.text)
                changed.append(path)
                matches += replaced.count
    skipped = "Documents, build output and what git ignores were left out."
    if not changed:
        raise ToolError(f"Nothing was changed: no file in {folder} has old_text as whole words. {skipped}")
    done = f"Replaced {count(matches, 'match', 'matches')} in {joined(changed)} ({plan.receipt})."
    return f"{done} {skipped}{plan.guesses}{remarks}"


def _has_whole(text: str, old: str) -> bool:
    return any(operations.is_whole_word(text, *match.span()) for match in re.finditer(re.escape(old), text))
