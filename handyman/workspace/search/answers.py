"""Words the answer to a search, so that a miss still gives the model something to go on."""

from collections.abc import Sequence

from handyman.advice import advice
from handyman.services import Context, Services
from handyman.text.clip import fitting
from handyman.text.wording import joined
from handyman.workspace.paths import ROOT
from handyman.workspace.search.closest import closest, holds_secrets
from handyman.workspace.search.file_names import named_like
from handyman.workspace.search.globs import file_matcher
from handyman.workspace.search.grep import grep_listing, most_hits
from handyman.workspace.search.ignore import in_build_output
from handyman.workspace.search.ripgrep import Query
from handyman.workspace.search.scan import Found, Hit, search
from handyman.workspace.search.survey import Gap, SmallFolders, Survey
from handyman.workspace.search.walk import Entry
from handyman.workspace.window import quoted_file

_CLOSEST = "Lines with most of these words, best first (none has the exact text):"
_NOT_ABOUT_FILES = "If the question is not about these files, answer it yourself."
_FEW_FILES = 40


def search_answer(ctx: Context, query: Query, start: str, limit: int, context_lines: int) -> str:
    """Answer with the lines that match, or else with the closest lines, and with files of such a name."""
    found, survey = _search_all(ctx, query, start, limit, context_lines)
    if survey and not found.hits:
        return _missed(ctx, query, start, limit, survey, found)
    names = "" if query.is_regex else _other_names(ctx, query, start, found)
    narrower = advice("Narrow path or file_glob, or raise max_results.", "Search for more exact words.")
    return grep_listing(found, ctx.max_chars - len(names), narrower) + names


def search_sources(ctx: Context, query: Query, context_lines: int = 0, *harmless: Gap) -> Found:
    """Search the whole workspace. After a miss, the advice says what was not looked at."""
    found, survey = _search_all(ctx, query, ROOT, most_hits(ctx.max_chars), context_lines)
    found.advice += survey.note(*harmless) + found.gaps if survey and not found.hits else ""
    return found


def closest_own_lines(services: Services, query: Query, limit: int) -> list[Hit]:
    """Return the lines with most of the query's words, from the files that git does not ignore."""
    files = [file for file in Survey(services, query, ROOT).files if not file.ignored]
    return closest(services, query, ROOT, files, limit).hits


def _search_all(
    ctx: Context, query: Query, start: str, limit: int, context_lines: int
) -> tuple[Found, Survey | None]:
    """Search, and after a miss go on to the files that git ignores."""
    found = search(ctx.services, query, start, limit, context_lines)
    if found.hits:
        return found, None
    survey = Survey(ctx.services, query, start)
    ignored = search(ctx.services, query, start, limit, context_lines, files=survey.ignored)
    found.unread = ignored.unread = found.unread | ignored.unread
    return ignored if ignored.hits else found, survey


def _other_names(ctx: Context, query: Query, start: str, found: Found) -> str:
    """Return a line to append, with the files that have the query in their name and are not shown."""
    shown = {hit.path for hit in found.hits}
    paths = [path for path in ctx.use(SmallFolders).files(start) if path not in shown]
    named = paths and list(filter(file_matcher(query.file_glob), named_like(paths, query.pattern, 1)))
    return f"\n[Files with such a name: {joined(named, ctx.max_chars // 8)}]" if named else ""


def _missed(ctx: Context, query: Query, start: str, limit: int, survey: Survey, found: Found) -> str:
    notes = found.advice
    text, is_plain = query.pattern.strip(), not query.is_regex and not query.case_sensitive
    files = [entry for entry in survey.entries if entry.kind == "file" and entry.path != start]
    paths = [file.path for file in files if not file.ignored and not in_build_output(file.path)]
    names = (named_like([file.path for file in group], text) for group in _own_first(files) if is_plain)
    named = next(filter(None, names), [])
    asks_for_file = text.startswith("*") or ("." in text and any(f"/{p}".endswith(f"/{text}") for p in named))
    near = Found()
    if not (asks_for_file and named):
        notes += survey.note() + found.gaps
        readable = [file for file in survey.files if file.path not in found.unread]
        for group in _own_first(readable) if is_plain else ():
            if (near := closest(ctx.services, query, start, group, limit)).hits or near.more:
                break
    if not query.is_regex and any(sign in text for sign in ("|", ".*", "\\", "^")):
        notes += advice('For a regular expression, set pattern_type="regex".')
    if near.more:
        notes += " Not every file was searched for the single words."
    room = min(600, ctx.max_chars // 4)
    rows = [f"Files with such a name: {joined(named, room)}"] if named else []
    # Whoever searches for one file by its name wants what is in it, more than other files that mention it.
    is_quotable = len(named) == 1 and not holds_secrets(named[0])
    is_wanted = is_quotable and (named[0] in text.split() and all(hit.path != named[0] for hit in near.hits))
    quote = quoted_file(ctx, named[0]) if is_quotable and (is_wanted or not near.hits) else ""
    if near.hits and not quote:
        rows += [_CLOSEST, *(hit.row for hit in near.hits)]
    elif named:
        rows += (quote or "No line has that text.").split("\n")
    else:
        rows, notes = [f"No matches.{notes}"], ""
        if is_plain and 0 < len(paths) <= _FEW_FILES:
            rows.append(f"The files here: {joined(paths, room)}")
        rows += [_NOT_ABOUT_FILES] if ctx.strict else []
    return "\n".join(
        fitting(rows, ctx.max_chars - len(notes) - 3) + ([f"[{notes.strip()}]"] if notes else [])
    )


def _own_first(files: Sequence[Entry]) -> list[list[Entry]]:
    """Group the files into the project's own and those of its dependencies and build output."""
    groups = ([file for file in files if in_build_output(file.path) == built] for built in (False, True))
    return list(filter(None, groups))
