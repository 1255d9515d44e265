"""Words the refusal of an edit whose old text is not in the file just once, so that the next can succeed."""

import json
import os
import re
from contextlib import suppress
from pathlib import PurePath

from handyman import limits
from handyman.advice import advice, is_offered
from handyman.errors import ToolError
from handyman.services import Context, Services
from handyman.text.lines import numbered, to_lf
from handyman.text.wording import joined, shorten
from handyman.workspace.editor import Document
from handyman.workspace.edits.carried_over import carried_over
from handyman.workspace.edits.operations import AmbiguousError, MissError, is_whole_word
from handyman.workspace.hearing import ask_or
from handyman.workspace.paths import ROOT, Workspace
from handyman.workspace.search.closest import DECLARING
from handyman.workspace.search.keywords import Keywords
from handyman.workspace.search.ripgrep import Query
from handyman.workspace.search.scan import Found, search
from handyman.workspace.window import QUOTED_CHARS, may_read, quoted_lines

# A shorter text, such as a number, may be in a file by chance.
_TELLING_CHARS = 8
_CLUE_CHARS = 3
_PLACES_SHOWN = 5
_FEW_LINES = 8
_USES = 200


class CopyLinesError(ToolError):
    """A refusal that has no clue but the lines that it shows."""


def refusal(ctx: Context, document: Document, parameter: str, old: str, miss: MissError) -> ToolError:
    text = to_lf(document.text)
    again = f"Call {ctx.tool} again"
    # Told to copy from a file that has nothing to do with the request, a small model makes up an edit for it.
    is_unrelated = ctx.strict and _has_a_letter(old) and not Keywords(old).probe.search(text)
    holders = (clues if is_unrelated else files_with)(ctx, old, but=document.path)
    if is_unrelated and len(holders) == 1:
        return ToolError(f"{miss.cause} {where_it_is(ctx, holders, parameter)}")
    elsewhere = ""
    if holders and len(_longest_line(old)) >= _TELLING_CHARS:
        elsewhere = f"\nThat text is in {joined(holders)}. If you meant that file, use its path."
    if len(text) <= QUOTED_CHARS and may_read():
        # From more than a few lines, a small model copies any.
        lines = f" {quoted_lines(text)[1]}" + (
            f"\n{miss.nearest.strip()}" if miss.nearest and text.count("\n") > _FEW_LINES else ""
        )
    elif not (lines := miss.nearest):
        find = advice("First find the line: call search_files with its name.", "First read the file.")
        return ToolError(f"{miss.cause}{elsewhere or ask_or(ctx, find)}")
    kind = ToolError if elsewhere else CopyLinesError
    return kind(f"{miss.cause}{lines}\n{again}, with {parameter} copied from these lines.{elsewhere}")


def of_replacement(
    ctx: Context, document: Document, old: str, new: str, miss: MissError, *, every: bool
) -> ToolError:
    """Return the refusal that leads furthest."""
    if made := already_made(document, old, new):
        return made
    if move := as_new_name(document.path, document.text, document.path, old, new):
        return ToolError(f"{miss.cause}{move}")
    if ctx.strict and every and (holders := files_with(ctx, old, but=document.path)):
        return ToolError(f"{document.path} does not have old_text. {where_it_is(ctx, holders)}")
    if ctx.strict and (meant := carried_over(to_lf(document.text), old, new)):
        return spelt_out(ctx, "old_text was not found, so nothing was changed.", *meant)
    return refusal(ctx, document, "old_text", old, miss)


def as_new_name(path: str, text: str, given: str, old: str, new: str) -> str:
    """Return the move that an edit means, if it replaces the file's name and the file does not have that."""
    file = PurePath(path)
    name = file.name.replace(old, new)
    is_name = old in (file.name, file.stem) and old.casefold() not in text.casefold()
    if not (is_name and name != file.name and re.fullmatch(rf"[\w.-]+{re.escape(file.suffix)}", name)):
        return ""
    # A folder that the file is not in yet is where the user wants it.
    folder = PurePath(path if os.path.isabs(given) or "/" not in given else given).parent
    return advice(f'To rename the file, call move_file with src="{path}" and dst="{folder / name}".')


def spelt_out(ctx: Context, cause: str, old: str, new: str) -> ToolError:
    old, new = (json.dumps(line, ensure_ascii=False) for line in (old, new))
    return ToolError(f"{cause} Call {ctx.tool} again with old_text={old} and new_text={new}.")


def where_it_is(ctx: Context, holders: list[str], parameter: str = "old_text") -> str:
    path = ROOT if holders[1:] else holders[0]
    return f'{parameter} is in {joined(holders)}. Call {ctx.tool} again with path="{path}".'


def ambiguity(document: Document, old: str, error: AmbiguousError) -> ToolError:
    """Return the refusal of an edit that could mean several places, with their lines."""
    indexes = list(dict.fromkeys(error.indexes))[:_PLACES_SHOWN]
    lines = to_lf(document.text).split("\n", indexes[-1] + 1)
    rows = "".join(f"\n{numbered(index + 1, shorten(lines[index], 120))}" for index in indexes)
    ways = "To change one, call again with its whole line or more as old_text."
    # A name is often meant everywhere. Equal numbers seldom have anything to do with each other.
    if error.exact and old.isidentifier() and re.search(rf"\b{DECLARING}{old}\b|\|{old} = ", rows):
        ways = f'To rename it, call again with old_text="{old}" and replace_all=true.'
    elif error.exact and any(map(str.isalpha, old)):
        ways = f"To change them all, call again with replace_all=true. {ways}"
    ways += "" if error.exact else advice("replace_all takes only exact matches.")
    return ToolError(f"{error.cause}{rows}\n{ways}")


def names_a_folder(ctx: Context, given: str, old: str) -> ToolError:
    holders = files_with(ctx, old)
    where = f" old_text is in {joined(holders)}." if holders else ""
    way = f'path="{holders[0]}"' if len(holders) == 1 else "a file as path, or with replace_all=true"
    return ToolError(f"'{given}' names a folder.{where} Call {ctx.tool} again with {way}.")


def already_made(document: Document, old: str, new: str) -> ToolError | None:
    """Return the refusal of an edit whose new text is in the file, if that shows the edit to be made."""
    text, old, new = to_lf(document.text), to_lf(old), to_lf(new).strip()
    if len(new) < _TELLING_CHARS or (at := text.find(new)) < 0:
        return None
    start, end = text.rfind("\n", 0, at) + 1, at + len(new)
    # What an edit only shortens is there before it too, and so is a part of a longer name or value.
    if new in old or not is_whole_word(text, at, end):
        return None
    line = numbered(text.count("\n", 0, at) + 1, shorten(text[start : start + 300].partition("\n")[0], 200))
    return ToolError(
        f"The change is already in the file: {document.path} has new_text, not old_text.\n{line}"
    )


def lines_with(services: Services, old: str, folder: str, limit: int) -> Found:
    """Find the longest line of `old` in the folder's own text files."""
    return search(services, Query(_longest_line(old), False, True, skip_build=True), folder, limit)


def files_with(ctx: Context, old: str, but: str = "", telling: int = _TELLING_CHARS) -> list[str]:
    """Return some of the files that have `old`, if it is too long to be there by chance."""
    if len(_longest_line(old)) >= telling and is_offered("search_files"):
        with suppress(ToolError):
            return list(
                dict.fromkeys(h.path for h in lines_with(ctx.services, old, ROOT, 20).hits if h.path != but)
            )
    return []


def is_shared_name(services: Services, name: str) -> bool:
    """True for a name that one file declares, and that others of its language use."""
    if not name.isidentifier() or len(name) < _CLUE_CHARS:
        return False
    with suppress(ToolError):
        hits = [h for h in lines_with(services, name, ROOT, _USES).hits if re.search(rf"\b{name}\b", h.text)]
        declares = re.compile(rf"\b{DECLARING}{name}\b|^(?:export )?(?:const |val )?{name} = ")
        homes = {PurePath(hit.path) for hit in hits if declares.search(hit.text)}
        users = {PurePath(hit.path) for hit in hits} - homes
        return len(homes) == 1 and homes.pop().suffix in {user.suffix for user in users}
    return False


def clues(ctx: Context, old: str, but: str = "") -> list[str]:
    """Return the files that have `old`, for when the path is no guide. Then even one short word is."""
    return files_with(ctx, old, but, _CLUE_CHARS) if _has_a_letter(old) else []


def has_a_word(services: Services, path: str, text: str) -> bool:
    with suppress(ToolError):
        return bool(Keywords(text).probe.search(services.use(Workspace).read_text(path, limits.MIB)))
    return False


def _has_a_letter(text: str) -> bool:
    return bool(re.search(r"[^\W\d]", text))


def _longest_line(text: str) -> str:
    return max(map(str.strip, text.splitlines()), key=len, default="")
