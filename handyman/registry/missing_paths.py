"""Answers a call that named a path which is not there, with the real names and the call to make.

A small model follows a short answer that gives the very value to send. At a word such as "outside" it
apologises and stops, and a question it passes on to the user.
"""

import json
import os
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from handyman import limits
from handyman.advice import advice, is_offered
from handyman.errors import MissingPathError, ToolError
from handyman.registry.manifest import Tool
from handyman.registry.meant import is_placeholder
from handyman.runtime.threads import in_thread
from handyman.services import Context
from handyman.text.path_names import tidied
from handyman.text.wording import joined, shorten
from handyman.workspace.hearing import ask, ask_or
from handyman.workspace.missed_edit import as_new_name, clues, has_a_word, where_it_is
from handyman.workspace.missed_name import RealNames, place_for_new, real_names
from handyman.workspace.paths import ROOT, Workspace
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
    evident = names.same or [path for path in names.namesakes or names.near if not holds_secrets(path)]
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
    way_on = await in_thread(_Miss(ctx, error, names, tool, parameter, arguments).way_on)
    raise ToolError(f"{cause} {way_on}".rstrip())


@dataclass(frozen=True)
class _Miss:
    """A call with a path that is not there. `parameter` is the one that held it, if that is known."""

    ctx: Context
    error: MissingPathError
    names: RealNames
    tool: Tool
    parameter: str
    given: dict[str, Any]

    def way_on(self) -> str:
        if elsewhere := self._as_url() or self._as_new_place():
            return elsewhere
        holders = clues(self.ctx, self._quoted)
        # Where the folders are invented, the file's name may be too, and the text is the better clue.
        is_clue = not self.names.same or (self.error.outside and not _at_its_end(self.error, self.names))
        if is_clue and (len(holders) == 1 or (holders and self.given.get("replace_all"))):
            _propose(self.ctx, holders)
            return where_it_is(self.ctx, holders, self._quoting)
        likely = self._likely()
        return self._one(likely[0], holders) if len(likely) == 1 and self.parameter else self._choice(likely)

    @property
    def _again(self) -> str:
        return f"Call {self.tool.name} again"

    @property
    def _is_optional(self) -> bool:
        return self.parameter not in self.tool.required

    @property
    def _is_risky(self) -> bool:
        # A call that must also match a text in the file does little harm if it goes to the wrong one.
        return self.tool.destructive and "text" not in self.given

    @property
    def _quoting(self) -> str:
        return next((name for name in ("old_text", "text") if name in self.given), "")

    @property
    def _quoted(self) -> str:
        return str(self.given.get(self._quoting, ""))

    def _as_url(self) -> str:
        url = str(self.given.get(self.parameter))
        is_page = re.match("https?://", url) and is_offered("fetch_content")
        words = self.given.get("query")
        query = f" and query={json.dumps(words, ensure_ascii=False)}" if words else ""
        return f'It is a web page. Call fetch_content with url="{url}"{query}.' if is_page else ""

    def _as_new_place(self) -> str:
        creates = self.parameter == "dst" or (self.parameter and self.tool.name in _CREATORS)
        if not (self.error.outside and creates):
            return ""
        place = place_for_new(self.ctx.use(Workspace), self.error.path)
        # A small model overlooks a difference of one character.
        slash = ", without the / at its start" if f"/{place}" == self.error.path else ""
        return f'{self._again} with {self.parameter}="{place}"{slash}.'

    def _as_new_name(self, path: str) -> str:
        with suppress(ToolError):
            if "new_text" in self.given:
                text = self.ctx.use(Workspace).read_text(path, limits.MIB)
                return as_new_name(path, text, self.error.path, self._quoted, self.given["new_text"])
        return ""

    def _likely(self) -> list[str]:
        same = self.names.same
        if self._is_risky and not self.error.outside:
            # A file that is merely alike, or in another folder, is too little to advise a deletion on.
            asked = f"/{tidied(self.error.path)}"
            return [path for path in same if f"/{path}".endswith(asked) or asked.endswith(f"/{path}")]
        if same or self._is_optional or self._is_risky:
            return same
        near = self.names.near
        return self.names.namesakes or [path for path in near if not self._quoting or self._fits(path)]

    def _is_subfolder(self, path: str) -> bool:
        with suppress(ToolError):
            workspace = self.ctx.use(Workspace)
            return (folder := workspace.resolve(path)) != ROOT and workspace.is_folder(folder)
        return False

    def _fits(self, path: str) -> bool:
        return has_a_word(self.ctx.services, path, self._quoted)

    def _choice(self, likely: list[str]) -> str:
        parameter, optional = self.parameter, self._is_optional
        if not likely and not any(map(is_offered, listers(self.ctx.strict))):
            return f"{self._again} without {parameter}." if parameter and optional else ""
        paths = likely or self.names.every
        there = f"The project has: {joined(paths)}." if paths else "The project has no files."
        new = advice("For a new file, call write_file.") if "content" in self.given else ""
        if new and self.ctx.strict and not (likely or self.error.outside):
            # A small model would add to any file of the list.
            return f'{there} To create it, call write_file with path="{self.error.path}" and your content.'
        # A small model would take any file of the list. The request's words find lines, but not whole files.
        is_about_lines = self.tool.read_only or self._quoting or self.tool.name == "append_to_file"
        if is_about_lines and not (likely or optional) and (asking := ask(self.ctx)):
            return f"{there}\n{asking}"
        # A small model would move any file of the list.
        if not optional and (self._is_risky or parameter == "src"):
            return there
        _propose(self.ctx, likely)
        fix = f"without {parameter}, or with one of these" if optional else "with one of these"
        return f"{there} {self._again} {fix}.{new}" if parameter else there

    def _one(self, path: str, holders: list[str]) -> str:
        given, quoting = self.given, self._quoting
        if move := self._as_new_name(path):
            return f"There is {path}.{move}"
        if quoting and self.error.outside and is_offered("read_file") and not self._fits(path):
            read = ask_or(self.ctx, f' Call read_file with path="{path}".')
            return f"There is {path}, but it has nothing like {quoting}.{read}"
        _propose(self.ctx, [path])
        again = f'{self._again} with {self.parameter}="{path}"'
        folder, name = os.path.split(given.get("dst", "/"))
        if self.parameter == "src" and folder == os.path.dirname(given["src"]):
            # It was meant as a new name in the same folder, unless the file is to go to a real one.
            folder = folder if self._is_subfolder(folder) else os.path.dirname(path)
            again += f' and dst="{os.path.join(folder, name)}"'
        # A model that had the path wrong has not read the file, so its old text is a guess as well.
        if "old_text" in given and path not in holders and (lines := quoted_file(self.ctx, path, whole=True)):
            return f"There is {path}. {lines}\n{again}, and old_text copied from these lines."
        return f"There is {path}. {again}."


def _at_its_end(error: MissingPathError, names: RealNames) -> list[str]:
    return [path for path in names.same if error.outside and error.path.endswith(f"/{path}")]


def _propose(ctx: Context, paths: list[str]) -> None:
    for path in paths[:_PROPOSED]:
        ctx.use(Shown).of(path).is_proposed = True


def _last_name(path: object) -> str:
    return os.path.basename(os.path.normpath(tidied(str(path))))
