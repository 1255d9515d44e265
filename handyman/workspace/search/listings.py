"""Words the listing of a folder: as it is, as a tree, or as the paths that fit a pattern."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice

from handyman.advice import advice, is_offered
from handyman.errors import ToolError
from handyman.services import Context
from handyman.text.paging import page_rows
from handyman.text.path_names import ancestors
from handyman.text.wording import joined, shorten
from handyman.workspace.paths import ROOT, Workspace
from handyman.workspace.search.file_names import named_like
from handyman.workspace.search.globs import composed, file_matcher
from handyman.workspace.search.grep import grep_listing
from handyman.workspace.search.ignore import is_build_output
from handyman.workspace.search.ripgrep import Query
from handyman.workspace.search.scan import search
from handyman.workspace.search.survey import Gap, Survey
from handyman.workspace.search.walk import Entry, list_folder, walk

_MARKS = {"folder": "/", "link": "@", "special": "|", "file": ""}


def folder_listing(ctx: Context, start: str, limit: int) -> str:
    shown, cut = _page(ctx, list_folder(ctx.use(Workspace), start), _indented, limit)
    return "\n".join(map(_indented, shown)) + cut or f"{start} is empty."


def tree_listing(ctx: Context, start: str, max_depth: int, limit: int) -> str:
    shown, cut = _page(ctx, walk(ctx.services, start, max_depth), _indented, limit)
    rows = map(_indented, sorted(shown, key=_place_in_tree))
    return "\n".join(rows) + cut or f"{start} is empty, or holds only what git ignores."


def pattern_listing(ctx: Context, start: str, pattern: str, limit: int) -> str:
    """List the files whose path fits a glob or holds a text. Folders and ignored files are a last resort."""
    part = composed(pattern.strip().lower())
    fits = file_matcher(part)
    survey = Survey(ctx.services, Query(pattern), start)
    # The name of the folder that is listed is in every path, so it tells nothing.
    above = 0 if start == ROOT or "/" in part else len(start) + 1
    fitting = [e for e in survey.entries if fits(e.path.lower()) or part in composed(e.path[above:].lower())]
    files = [entry for entry in fitting if entry.kind != "folder"]
    shown, cut = _page(ctx, [file for file in files if not file.ignored] or files or fitting, _whole, limit)
    note = survey.note(Gap.DOCUMENT, Gap.IGNORED) if not shown or not survey.complete else ""
    if shown:
        return "\n".join(map(_whole, shown)) + (cut or (note and f"\n[{note.strip()}]"))
    missed = f"No file name fits {shorten(pattern)}.{note}"
    # A small model that is asked which file has a word looks for it among the names.
    with suppress(ToolError):
        if (
            is_offered("search_files")
            and (found := search(ctx.services, Query(pattern.strip("* ")), start, 5)).hits
        ):
            return f"{missed} These files have it inside:\n{grep_listing(found, ctx.max_chars // 2, '')}"
    paths = [entry.path for entry in survey.entries if entry.kind != "folder" and not entry.ignored]
    near = named_like(paths, pattern)
    there = (
        f"{'The closest names' if near else 'The files here'}: {joined(near or paths, ctx.max_chars // 4)}"
    )
    return missed + (f"\n{there}" if paths else "")


def _page(
    ctx: Context, entries: Iterable[Entry], row: Callable[[Entry], str], limit: int
) -> tuple[list[Entry], str]:
    """Return the entries that fit in an answer, and a line to append if there are more."""
    found = list(islice(entries, limit + 1))
    shown = found[: len(page_rows(map(row, found[:limit]), ctx.max_chars))]
    ways = advice(
        "Give a subfolder as path, or a narrower pattern.",
        "Give a subfolder as path.",
        "Give a narrower pattern.",
    )
    wider = advice("Or raise max_entries.") if len(shown) == limit else ""
    return shown, f"\n[Cut at {len(shown)} entries.{ways}{wider}]" if len(shown) < len(found) else ""


def _place_in_tree(entry: Entry) -> list[tuple[bool, str]]:
    place = [(is_build_output(folder), folder) for folder in ancestors(entry.path)]
    return [*place, (entry.kind == "folder" and is_build_output(entry.path), entry.path)]


def _indented(entry: Entry) -> str:
    return "  " * (entry.depth - 1) + entry.path.rpartition("/")[2] + _MARKS[entry.kind]


def _whole(entry: Entry) -> str:
    return entry.path + _MARKS[entry.kind]
