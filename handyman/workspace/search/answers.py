"""Words the answer to a search, so that a miss still gives the model something to go on."""

from handyman.advice import advice
from handyman.services import Context
from handyman.text.clip import fitting
from handyman.workspace.search.closest import closest
from handyman.workspace.search.file_names import in_a_line, named_like
from handyman.workspace.search.globs import file_matcher
from handyman.workspace.search.grep import grep_listing
from handyman.workspace.search.keywords import Keywords
from handyman.workspace.search.ripgrep import Query
from handyman.workspace.search.scan import Found, search
from handyman.workspace.search.survey import Survey, files_if_few

_CLOSEST = "Lines with most of these words, best first (none has the exact text):"
_FEW_FILES = 40


def search_answer(ctx: Context, query: Query, start: str, limit: int, context_lines: int) -> str:
    """Answer with the lines that match, or else with the closest lines, and with files of such a name."""
    found = search(ctx.services, query, start, limit, context_lines)
    if not found.hits:
        return _missed(ctx, query, start, limit, found)
    names = "" if query.is_regex else _other_names(ctx, query, start, found)
    narrower = advice("Narrow path or file_glob, or raise max_results.", "Search for more exact words.")
    return grep_listing(found, ctx.max_chars - len(names), narrower) + names


def _other_names(ctx: Context, query: Query, start: str, found: Found) -> str:
    """Return a line to append, with the files that have the query in their name and are not shown."""
    shown = {hit.path for hit in found.hits}
    paths = [path for path in files_if_few(ctx.services, start) if path not in shown]
    named = paths and list(filter(file_matcher(query.file_glob), named_like(paths, query.pattern, 1)))
    return f"\n[Files with such a name: {in_a_line(named, ctx.max_chars // 8)}]" if named else ""


def _missed(ctx: Context, query: Query, start: str, limit: int, found: Found) -> str:
    survey, text = Survey(ctx.services, query, start), query.pattern.strip()
    paths = [file.path for file in survey.files if file.path != start]
    is_plain = not query.is_regex and not query.case_sensitive
    named = named_like(paths, text) if is_plain else []
    asks_for_file = text.startswith("*") or ("." in text and any(f"/{p}".endswith(f"/{text}") for p in named))
    near = Found()
    if is_plain and not (asks_for_file and named):
        near = closest(ctx.services, Keywords(text), start, survey.files, limit)
    notes = found.advice
    if not query.is_regex and not notes and any(sign in text for sign in ("|", ".*", "\\", "^")):
        notes = advice('For a regular expression, set pattern_type="regex".')
    if near.more:
        notes += " Not every file was searched for the single words."
    room = min(600, ctx.max_chars // 4)
    rows = [f"Files with such a name: {in_a_line(named, room)}"] if named else []
    if near.hits:
        rows += [_CLOSEST, *(f"{hit.path}:{hit.line}:{hit.text}" for hit in near.hits)]
    elif named:
        rows.append("No line inside a file has that text.")
    else:
        rows, notes = [f"No matches.{notes}"], ""
        if is_plain and 0 < len(paths) <= _FEW_FILES:
            rows.append(f"The files here: {in_a_line(paths, room)}")
    return "\n".join(
        fitting(rows, ctx.max_chars - len(notes) - 3) + ([f"[{notes.strip()}]"] if notes else [])
    )
