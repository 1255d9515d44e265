"""Looks in the user's notes and files for a small model that asked the wrong tool, and would then give up."""

from contextlib import suppress

from handyman.advice import is_offered
from handyman.errors import HandymanError
from handyman.features.documents.text_cache import DocumentTexts
from handyman.features.memory.formatting import passage
from handyman.features.memory.recall import Recall
from handyman.services import Context
from handyman.text.clip import fitting
from handyman.workspace.paths import ROOT
from handyman.workspace.search.answers import closest_own_lines, search_answer
from handyman.workspace.search.keywords import Keywords
from handyman.workspace.search.ripgrep import Query

_ROWS = 3
_NOTE_CHARS = 120


def in_notes(ctx: Context, query: str) -> list[str]:
    if ctx.strict and is_offered("query_context"):
        with suppress(HandymanError):
            notes = ctx.use(Recall).search(query, limit=_ROWS).items
            rows = [f"{note.key}: {passage(note.content, query, _NOTE_CHARS)}" for note in notes]
            # A search by meaning finds some note for any query.
            return _headed(ctx, "In the user's notes:", list(filter(Keywords(query).within, rows)))
    return []


def in_files(ctx: Context, query: str) -> list[str]:
    if ctx.strict and is_offered("search_files"):
        with suppress(HandymanError):
            wanted = Query(query, skip_build=True, documents=ctx.use(DocumentTexts).text)
            rows = [hit.row for hit in closest_own_lines(ctx.services, wanted, _ROWS)]
            return _headed(ctx, "In the user's files:", rows)
    return []


def in_all_files(ctx: Context, query: str) -> list[str]:
    """Return a whole search's answer, which covers the files that git ignores too."""
    if ctx.strict and is_offered("search_files"):
        with suppress(HandymanError):
            wanted = Query(query, documents=ctx.use(DocumentTexts).text)
            return ["In the user's files:", search_answer(ctx, wanted, ROOT, _ROWS, 0)]
    return []


def _headed(ctx: Context, heading: str, rows: list[str]) -> list[str]:
    kept = fitting(rows, ctx.max_chars // 4)
    return [heading, *kept] if kept else []
