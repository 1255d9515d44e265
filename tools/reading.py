"""Tools that list, read and search files."""

from itertools import islice

from handyman.services import Context
from handyman.text.paging import page_rows
from handyman.workspace.paths import Workspace
from handyman.workspace.search.answers import search_answer
from handyman.workspace.search.ripgrep import Query
from handyman.workspace.search.walk import Entry, list_folder, walk
from handyman.workspace.window import read_window

_MARKS = {"folder": "/", "link": "@", "special": "|", "file": ""}


def list_files(
    ctx: Context, path: str = ".", recursive: bool = False, max_depth: int = 3, max_entries: int = 200
) -> str:
    workspace = ctx.use(Workspace)
    start = workspace.resolve(path)
    workspace.require_folder(start)
    source = walk(ctx.services, start, max_depth) if recursive else list_folder(workspace, start)
    found = list(islice(source, max_entries + 1))
    shown = found[: len(page_rows(map(_row, found[:max_entries]), ctx.max_chars))]
    if recursive:
        shown.sort(key=lambda entry: entry.path.split("/"))
    rows = [_row(entry) for entry in shown]
    if len(shown) < len(found):
        wider = ", or raise max_entries" if len(shown) == max_entries else ""
        rows.append(f"[Cut at {len(shown)} entries. Call list_files on a subfolder{wider}.]")
    if rows:
        return "\n".join(rows)
    return f"{start} is empty, or holds only what git ignores." if recursive else f"{start} is empty."


def _row(entry: Entry) -> str:
    return "  " * (entry.depth - 1) + entry.path.rpartition("/")[2] + _MARKS[entry.kind]


def read_file(
    ctx: Context,
    path: str,
    line_start: int = 1,
    line_count: int = 100,
    end_line: int = 0,
    column: int = 1,
    encoding: str = "",
) -> object:
    return read_window(ctx, path, line_start, line_count, column, end_line=end_line, encoding=encoding)


def search_files(
    ctx: Context,
    query: str,
    path: str = ".",
    pattern_type: str = "exact",
    file_glob: str = "",
    max_results: int = 20,
    case_sensitive: bool = False,
    context_lines: int = 0,
) -> str:
    wanted = Query(query, pattern_type == "regex", case_sensitive, file_glob)
    return search_answer(ctx, wanted, ctx.use(Workspace).resolve(path), max_results, context_lines)
