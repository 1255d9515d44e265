"""Gives a way on to a model whose call named a path that is not there, or that repeats a failed call."""

import os
from collections.abc import Awaitable, Callable
from typing import Any

from handyman.errors import MissingPathError, ToolError
from handyman.registry.manifest import Tool
from handyman.registry.meant import is_placeholder
from handyman.registry.results import Result
from handyman.runtime.threads import in_thread
from handyman.services import Context
from handyman.text.path_names import tidied

Run = Callable[[dict[str, Any]], Awaitable[object]]

_PATHS = ("path", "src", "dst", "source_path", "cwd", "root")
_AGAIN = "You sent this same call before, and got this same answer. Do not send it again. Change it as told."


async def with_real_names(
    run: Run, tool: Tool, arguments: dict[str, Any], ctx: Context, notes: list[str]
) -> object:
    """Run a call. If a path is missing, name the real ones, or under `strict` just read the evident one."""
    try:
        return await run(arguments)
    except MissingPathError as error:
        refusal, missing = str(error), error.path
    # It is imported here because an IDE waits for each start of a stdio server.
    from handyman.workspace.missed_name import real_names

    carriers = (name for name in _PATHS if _last_name(arguments.get(name, "")) == _last_name(missing))
    parameter = next(carriers, "")
    optional = parameter in arguments and parameter not in tool.required
    if optional and is_placeholder(arguments[parameter]):
        return await run({name: value for name, value in arguments.items() if name != parameter})
    names = await in_thread(real_names, ctx.services, missing, folders=optional)
    if parameter not in arguments:
        raise ToolError(f"{refusal} {names}")
    if len(names.same) != 1:
        fix = f"without {parameter}, or with one of these" if optional else "with one of these"
        raise ToolError(f"{refusal} {names} Call {tool.name} again {fix}.")
    if ctx.strict and tool.read_only:
        notes.append(f"[This is {names.same[0]}.]")
        return await run(arguments | {parameter: names.same[0]})
    raise ToolError(f'{refusal} {names} Call {tool.name} again with {parameter}="{names.same[0]}".')


class Repeats:
    """Notices that a call has failed twice in a row in the same way."""

    def __init__(self) -> None:
        self._last: int | None = None

    def answer(self, name: str, arguments: object, result: Result) -> Result:
        """Return the result, with a plain word added if it is such a repeat."""
        failure = hash(repr([name, arguments, result])) if "isError" in result else None
        is_repeat, self._last = failure is not None and failure == self._last, failure
        if not is_repeat:
            return result
        return result | {"content": [*result["content"], {"type": "text", "text": _AGAIN}]}


def _last_name(path: object) -> str:
    return os.path.basename(os.path.normpath(tidied(str(path))))
