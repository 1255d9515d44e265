"""Looks at a planned write for the mistakes that small models make.

Under a strict profile a mistake is refused. Elsewhere the write goes through, and its answer says what
happened. Invariant: every refusal has a way through, which needs no parameter that a profile may hide.
"""

import os

from handyman.advice import advice
from handyman.errors import ToolError
from handyman.features.guards.artefacts import artefact
from handyman.features.guards.syntax import MOST_CHARS, new_fault
from handyman.services import Context
from handyman.text.lines import to_lf
from handyman.text.wording import count
from handyman.workspace.missed_name import real_names
from handyman.workspace.shown import Acquaintance, Shown
from handyman.workspace.window import READERS, quoted_lines


def review(ctx: Context, path: str, before: str | None, after: str, *, whole: bool = False) -> str:
    """Return a remark to append to the answer, or refuse. With `whole`, the model wrote all of `after`."""
    known = ctx.use(Shown).of(path)
    if max(len(before or ""), len(after)) > MOST_CHARS:
        # Comparing the lines would take many times the text's size in memory.
        if not whole or after.startswith(before or ""):
            return ""
        if ctx.strict:
            raise ToolError(f"Nothing was written: {path} exists. To erase it all, first delete it.")
        return _take_care("it replaced all of the file's earlier text")
    old, new = to_lf(before or ""), to_lf(after)
    if before is not None and old == new:
        return ""
    unseen = _unseen_lines(known, old, new) if whole else 0
    if unseen and ctx.strict:
        raise ToolError(_blind_write(known, path, old, ctx.max_chars))
    fault = _fault(ctx, path, None if before is None else old, new)
    # A model that is stuck sends one call again and again, so a mere repeat must not harm an existing file.
    insists = known.refused == hash(new) and (before is None or known.has_read_since)
    if fault and ctx.strict and not insists:
        known.refused, known.has_read_since = hash(new), False
        first = "" if before is None else "read the file and then "
        raise ToolError(
            f"Nothing was written to {path}: {fault}. Only if you mean exactly this, {first}send it again. "
            f"Otherwise call {ctx.tool} with that corrected."
        )
    # The model knows the lines that it wrote itself.
    known.read.update(map(hash, set(new.split("\n")) - set(() if whole else old.split("\n"))))
    found = [fault, f"it dropped {count(unseen, 'line')} that you had not read" if unseen else ""]
    return _take_care(", and ".join(filter(None, found))) if any(found) else ""


def review_whole(ctx: Context, path: str, before: str | None, after: str) -> str:
    return review(ctx, path, before, after, whole=True)


def _take_care(what: str) -> str:
    return f" Take care: {what}." + advice(
        "undo_edit takes it back.", "The user can undo it in the dashboard."
    )


def _fault(ctx: Context, path: str, old: str | None, new: str) -> str:
    if found := artefact(path, old or "", new):
        return f"the new text {found}"
    if found := new_fault(ctx.services, path, old, new):
        return f"the new text breaks the file's syntax at {found}"
    # A bare name for a file that is in a folder would leave a stray twin.
    may_be_twin = old is None and ctx.strict and not os.path.dirname(path)
    if may_be_twin and len(same := real_names(ctx.services, path).same) == 1:
        return f'it would be a new file, but there is {same[0]}, so use path="{same[0]}"'
    return ""


def _unseen_lines(known: Acquaintance, old: str, new: str) -> int:
    """Count the lines that would be lost, and that the model has not seen as they are now."""
    lines = [line for line in old.split("\n") if line.strip()]
    kept = set(map(str.strip, new.split("\n")))
    lost = [hash(line) for line in lines if line.strip() not in kept]
    # A small model answers a refusal with the same few words. One that took the file in keeps most of it.
    glimpsed = known.glimpsed if 2 * len(lost) <= len(lines) else set()
    return sum(line not in known.read and line not in glimpsed for line in lost)


def _blind_write(known: Acquaintance, path: str, old: str, max_chars: int) -> str:
    lines, shown = quoted_lines(old)
    is_first = bool(lines) and not known.glimpsed
    known.glimpsed.update(map(hash, lines))
    # A line that no window can hold never counts as read.
    readers = READERS if max(map(len, old.split("\n"))) < max_chars // 2 else ()
    to_erase = (*(f"first read it all with {tool}." for tool in readers), "first delete it.")
    ways = advice("To add a line, call append_to_file.")
    ways += advice(*(f"To change a part, call {tool}." for tool in ("replace_in_file", "apply_file_patch")))
    # A small model takes the way that erases for an order, so only one that tries again is told of it.
    ways = ways.strip() if ways and is_first else f"To erase it all,{advice(*to_erase)}{ways}"
    cause = f"Nothing was written: {path} exists, and this would erase lines that you have not read."
    return f"{cause} {shown}\n{ways}"
