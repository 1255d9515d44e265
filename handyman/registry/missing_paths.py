"""Answers a call that named a path which is not there, with the real names and the call to make.

A small model follows a short answer that gives the very value to send. At a word such as "outside" it
apologises and stops, and a question it passes on to the user.
"""

import os
import re
from collections.abc import Awaitable, Callable
from typing import Any

from handyman.advice import advice, is_offered
from handyman.errors import MissingPathError, ToolError
from handyman.registry.manifest import Tool
from handyman.registry.meant import is_placeholder
from handyman.runtime.threads import in_thread
from handyman.services import Context
from handyman.text.path_names import tidied
from handyman.text.wording import joined, shorten
from handyman.workspace.missed_edit import clues, has_a_word, where_it_is
from handyman.workspace.missed_name import RealNames, place_for_new, real_names
from handyman.workspace.paths import Workspace
from handyman.workspace.search.closest import holds_secrets
from handyman.workspace.shown import Shown
from handyman.workspace.window import listers, quoted_file

Run = Callable[[dict[str, Any]], Awaitable[object]]

_PATHS = ("path", "src", "dst", "source_path", "cwd", "root")
_CREATORS = ("write_file", "write_workspace_file")
_PROPOSED = 5


async def recover(
    error: MissingPathError, run: Run, tool: Tool, arguments: dict[str, Any], ctx: Context, notes: list[str]
) -> object:
    """Run the call again if what it meant is evident and harmless. Otherwise refuse it helpfully."""
    carriers = [n for n in _PATHS if n in arguments and _last_name(arguments[n]) == _last_name(error.path)]
    # If two have that last name, as a move's may, an outside path is known by being the very argument.
    parameter = max(carriers, key=lambda name: arguments[name] == error.path, default="")
    optional = bool(parameter) and parameter not in tool.required
    if optional and tool.read_only and is_placeholder(arguments[parameter]):
        return await run({name: value for name, value in arguments.items() if name != parameter})
    names = await in_thread(real_names, ctx.services, error.path, folders=optional)
    # A model that is told of "my lease" guesses the extension as well as the folder.
    near = [path for path in names.near if not holds_secrets(path)]
    evident = names.same or [path for path in near if _stem(path) == _stem(error.path)] or near
    if not tool.read_only:
        # A small model takes the path that a refusal gave it, and puts its invented folders in front again.
        ends = _at_its_end(error, names) if parameter != "dst" else []
        evident = [path for path in ends if ctx.use(Shown).of(path).is_proposed]
    if ctx.strict and parameter and len(evident) == 1:
        notes.append(f"[This is {evident[0]}.]")
        return await run(arguments | {parameter: evident[0]})
    cause = (
        f"{shorten(error.path, 200)} was not found in the project." if ctx.strict and error.outside else error
    )
    raise ToolError(
        f"{cause} {await in_thread(_way_on, error, names, tool, parameter, arguments, ctx)}".rstrip()
    )


def _way_on(
    error: MissingPathError, names: RealNames, tool: Tool, parameter: str, given: dict[str, Any], ctx: Context
) -> str:
    again = f"Call {tool.name} again"
    if re.match("https?://", url := str(given.get(parameter))) and is_offered("fetch_content"):
        return f'It is a web page. Call fetch_content with url="{url}".'
    if error.outside and (parameter == "dst" or (parameter and tool.name in _CREATORS)):
        place = place_for_new(ctx.use(Workspace), error.path)
        # A small model overlooks a difference of one character.
        slash = ", without the / at its start" if f"/{place}" == error.path else ""
        return f'{again} with {parameter}="{place}"{slash}.'
    optional = parameter not in tool.required
    quoting = next((name for name in ("old_text", "text") if name in given), "")
    # Where the folders are invented, the file's name may be too, and the text is the better clue.
    quoted = given.get(quoting, "")
    holders = clues(ctx, quoted)
    is_clue = not names.same or (error.outside and not _at_its_end(error, names))
    if is_clue and (len(holders) == 1 or (holders and given.get("replace_all"))):
        _propose(ctx, holders)
        return where_it_is(ctx, holders, quoting)
    # A call that must also match a text in the file does little harm if it goes to the wrong one.
    is_risky = tool.destructive and "text" not in given
    likely = names.same or ([] if optional or is_risky else names.near)
    if quoting and not names.same:
        likely = [path for path in likely if has_a_word(ctx.services, path, quoted)]
    if is_risky and not error.outside:
        # A file that is merely alike, or in another folder, is too little to advise a deletion on.
        asked = f"/{tidied(error.path)}"
        likely = [path for path in names.same if f"/{path}".endswith(asked) or asked.endswith(f"/{path}")]
    if len(likely) != 1 or not parameter:
        paths = likely or names.every
        if not likely and not any(map(is_offered, listers(ctx.strict))):
            return f"Call {tool.name} again without {parameter}." if parameter and optional else ""
        there = f"The project has: {joined(paths)}." if paths else "The project has no files."
        fix = f"without {parameter}, or with one of these" if optional else "with one of these"
        new = advice("For a new file, call write_file.") if "content" in given else ""
        if new and ctx.strict and not (likely or error.outside):
            # A small model would add to any file of the list.
            return f'{there} To create it, call write_file with path="{error.path}" and your content.'
        # A small model would move any file of the list.
        may_pick = optional or not (is_risky or parameter == "src")
        _propose(ctx, likely if may_pick else [])
        return f"{there} {again} {fix}.{new}" if parameter and may_pick else there
    path = likely[0]
    if quoting and error.outside and is_offered("read_file") and not has_a_word(ctx.services, path, quoted):
        return f'There is {path}, but it has nothing like {quoting}. Call read_file with path="{path}".'
    _propose(ctx, likely)
    again += f' with {parameter}="{path}"'
    if parameter == "src" and os.path.dirname(given.get("dst", "/")) == os.path.dirname(given["src"]):
        # It was meant as a new name in the same folder.
        again += f' and dst="{os.path.join(os.path.dirname(path), os.path.basename(given["dst"]))}"'
    # A model that had the path wrong has not read the file, so its old text is a guess as well.
    if "old_text" in given and path not in holders and (lines := quoted_file(ctx, path, whole=True)):
        return f"There is {path}. {lines}\n{again}, and old_text copied from these lines."
    return f"There is {path}. {again}."


def _at_its_end(error: MissingPathError, names: RealNames) -> list[str]:
    return [path for path in names.same if error.outside and error.path.endswith(f"/{path}")]


def _propose(ctx: Context, paths: list[str]) -> None:
    for path in paths[:_PROPOSED]:
        ctx.use(Shown).of(path).is_proposed = True


def _stem(path: str) -> str:
    return os.path.splitext(_last_name(path))[0].casefold()


def _last_name(path: object) -> str:
    return os.path.basename(os.path.normpath(tidied(str(path))))
