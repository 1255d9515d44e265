"""Refuses a hunk that only adds, where it fits but should not: applied already, or as a whole new file."""

from collections.abc import Sequence

from handyman.errors import ToolError
from handyman.workspace.edits.line_runs import Runs
from handyman.workspace.edits.patch.place import Placed


def refuse_repeats(lines: Sequence[str], placed: Sequence[Placed]) -> None:
    if repeat := next((p for p in placed if _is_there_already(lines, p)), None):
        raise ToolError(
            f"The new lines are there already, near line {repeat.at + 1}, so nothing was changed. "
            "To have them twice, use replace_in_file."
        )
    if _is_new_version(lines, placed[0]):
        raise ToolError(
            "The patch would put a new version of the file above the present one, so nothing was changed. "
            "To replace the whole file, use write_file."
        )


def _is_there_already(lines: Sequence[str], placed: Placed) -> bool:
    hunk = placed.hunk
    added = [line.text for line in hunk.lines if line.sign == "+"]
    # Blank lines and brackets repeat all the time.
    if any(line.sign == "-" for line in hunk.lines) or not any(map(str.isalnum, "".join(added))):
        return False
    # New lines that lead the hunk would stand above its context.
    starts = (placed.at, placed.at - len(added)) if hunk.lines[0].sign == "+" else (placed.at,)
    new = [line.text for line in hunk.side("+")]
    return any(Runs(lines).has_at(at, new, str.rstrip) for at in starts)


def _is_new_version(lines: Sequence[str], placed: Placed) -> bool:
    """True if the hunk goes to the top, has no context, and holds most of the file's lines."""
    if placed.at or placed.hunk.side("-"):
        return False
    present = {line.strip() for line in lines} - {""}
    return 2 * len(present & {line.text.strip() for line in placed.hunk.lines}) > len(present)
