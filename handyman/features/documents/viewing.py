"""Answers a request to read a file, in the way that suits its kind."""

from typing import Any

from handyman import content, limits
from handyman.advice import advice
from handyman.errors import MissingPathError, ToolError
from handyman.features.documents.text_cache import DocumentTexts
from handyman.runtime.workers.blocking import BlockingWorkers
from handyman.services import Context
from handyman.text.places import Places
from handyman.text.wording import joined, shorten, size
from handyman.workspace.paths import Workspace
from handyman.workspace.reading import TextFile, is_document
from handyman.workspace.search.keywords import Keywords
from handyman.workspace.search.listings import pattern_listing
from handyman.workspace.search.walk import list_folder
from handyman.workspace.window import Answer, Window, read_window

_LISTED = 200


def view(ctx: Context, window: Window, *, cells: bool = False) -> Answer:
    """Show a file. A plain window is for programs too, so it gets neither pictures nor changed notebooks."""
    workspace = ctx.use(Workspace)
    path = workspace.resolve(window.given)
    try:
        with workspace.open(path) as opened:
            file = TextFile(opened, window.encoding)
            if is_document(path, file.head):
                return _document(ctx, path, window)
            if file.format.endswith("image") and file.binary and not window.plain:
                return _picture(ctx, path, file)
            if file.binary:
                return _described(path, file)
            if path.lower().endswith(".ipynb") and not window.plain and file.size <= limits.DOCUMENT_BYTES:
                return _notebook(ctx, path, window, cells)
            return read_window(ctx, path, file, window)
    except ToolError:
        if not workspace.is_folder(path):
            raise
    if ctx.strict:
        return pattern_listing(ctx, path, "*", _LISTED)
    inside = joined([entry.path for entry in list_folder(workspace, path)])
    how = f"It has: {inside}. Call {ctx.tool} again with one of these." if inside else "It is empty."
    raise ToolError(f"{path} is a folder, not a regular file. {how}")


def _described(path: str, file: TextFile) -> str:
    return f"{path} is a binary file ({file.format}, {size(file.size)}), so it is not shown."


def _document(ctx: Context, path: str, window: Window) -> Answer:
    try:
        text = ctx.use(DocumentTexts).text(path) or ""
    except MissingPathError:
        raise
    except ToolError as error:
        raise ToolError(f"{path} cannot be read. {error}") from None
    place = Places(text).above(window.line_start) if window.line_start > 1 and not window.query else ""
    remark = _named_cells(text, window.query) if ctx.strict and window.query else ""
    return read_window(
        ctx, path, TextFile.of(text), window, remark or (place and f"[This starts in {place}.]")
    )


def _named_cells(text: str, query: str) -> str:
    """Name the cells of the one row that fits the query best, since a small model miscounts columns."""
    words, places = Keywords(query), Places(text)
    rows = [
        (len(words.within(line)), columns, line[1:-1])
        for number, line in enumerate(text.split("\n"), 1)
        if words.probe.search(line) and (columns := places.columns(number)) not in line and line[0] == "|"
    ]
    (second, *_), (best, columns, row) = [(0, "", ""), (0, "", ""), *sorted(rows)][-2:]
    cells = ", ".join(
        f"{name}: {cell}" for name, cell in zip(columns.split("|"), row.split("|"), strict=False)
    )
    return f"[The best row has {shorten(cells, 200)}]" if best > second else ""


def _picture(ctx: Context, path: str, file: TextFile) -> Answer:
    try:
        data = ctx.use(Workspace).read_bytes(path, limits.DOCUMENT_BYTES)
        data, media_type, about = _in_worker(ctx, "pictures:scaled", data)
    except ToolError as error:
        return f"{_described(path, file)} {error}"
    text = f"{path} is {file.format}, {about}. If you cannot see it, say so."
    return [content.text(text), content.image(data, media_type)]


def _notebook(ctx: Context, path: str, window: Window, cells: bool) -> Answer:
    data = ctx.use(Workspace).read_bytes(path, limits.DOCUMENT_BYTES)
    text = _in_worker(ctx, "notebooks:notebook_text", data, window.encoding, cells)
    hint = advice("cells=true gives just the cells and short outputs.").strip()
    note = f"[{hint}]" if hint and not cells and window.line_start == 1 else ""
    return read_window(ctx, path, TextFile.of(text), window, note)


def _in_worker(ctx: Context, function: str, *arguments: object) -> Any:
    return ctx.use(BlockingWorkers).run(
        f"handyman.features.documents.{function}",
        *arguments,
        seconds=limits.DOCUMENT_SECONDS,
        what="Reading it",
    )
