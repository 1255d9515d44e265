"""Tools that list, read and search files."""

from dataclasses import replace

from handyman.advice import advice
from handyman.features.documents.text_cache import DocumentTexts
from handyman.features.documents.viewing import view
from handyman.features.orders import after_read, after_search, lead_on, with_the_lines, without_looking
from handyman.features.second_places import in_notes
from handyman.services import Context
from handyman.workspace.hearing import Hearing, without_the_asking
from handyman.workspace.paths import Workspace
from handyman.workspace.search.answers import search_answer
from handyman.workspace.search.listings import folder_listing, pattern_listing, tree_listing
from handyman.workspace.search.ripgrep import Query
from handyman.workspace.window import Window


def list_files(
    ctx: Context,
    path: str = ".",
    recursive: bool = False,
    max_depth: int = 3,
    max_entries: int = 200,
    pattern: str = "",
) -> str:
    workspace = ctx.use(Workspace)
    start = workspace.resolve(path)
    workspace.require_folder(start, advice("Call read_file with this path."))
    if pattern.strip():
        return pattern_listing(ctx, start, pattern, max_entries)
    return (
        tree_listing(ctx, start, max_depth, max_entries)
        if recursive
        else folder_listing(ctx, start, max_entries)
    )


def read_file(
    ctx: Context,
    path: str,
    line_start: int = 1,
    line_count: int = 100,
    end_line: int = 0,
    column: int = 1,
    encoding: str = "",
    query: str = "",
    cells: bool | None = None,
) -> object:
    window = Window(path, line_start, line_count, end_line, column, encoding, query.strip())
    answer = view(ctx, window, cells=ctx.strict if cells is None else cells)
    lead_on(ctx, after_read(ctx, ctx.use(Workspace).resolve(path)))
    return answer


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
    query = without_the_asking(query)
    asking = ctx.use(Hearing).hear(query)
    if asking and (order := asking.follow(query) or without_looking(ctx, query)):
        lead_on(ctx, order)
        return "That is the user's request."
    wanted = Query(
        query, pattern_type == "regex", case_sensitive, file_glob, documents=ctx.use(DocumentTexts).text
    )
    notes = "".join(f"{row}\n" for row in in_notes(ctx, query))
    rest = replace(ctx, max_chars=ctx.max_chars - len(notes))
    answer = search_answer(rest, wanted, ctx.use(Workspace).resolve(path), max_results, context_lines)
    lead_on(
        ctx, with_the_lines(ctx, query, answer, asking.tool) if asking else after_search(ctx, query, answer)
    )
    return notes + answer
