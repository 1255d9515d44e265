"""Gives the calls that follow from a request's words and the project, with no need of a model."""

import json
import re
from contextlib import suppress
from pathlib import PurePath

from handyman.advice import is_offered
from handyman.errors import HandymanError
from handyman.features.debugging.suspects import files_named
from handyman.features.llm.messages import ToolCall
from handyman.features.web.urls import first_url
from handyman.sandbox.jobs import Jobs
from handyman.services import Services
from handyman.text import intents
from handyman.workspace.missed_edit import is_shared_name, lines_with
from handyman.workspace.missed_script import command_to_start
from handyman.workspace.paths import ROOT

_MOST_LINES = 2000
_ROUTE = re.compile(
    r"""(?:(?<![^\s`'"(])|(?:localhost|127\.0\.0\.1):\d+)(/[\w/-]*\w(?:\?[\w=&-]+)?)(?!\.?[\w/-])"""
)


def as_order(call: ToolCall | None) -> str:
    if not (call and is_offered(call.name)):
        return ""
    given = (f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in call.arguments.items())
    return f"Call {call.name} with {', '.join(given)}."


def is_for_all_files(services: Services, request: str, old: str) -> bool:
    """True if the request says so, names all that have the text, or renames code that others use."""
    if intents.sets_limits(request):
        return False
    if len(named := files_named(services, request)) > 1:
        return set(named) >= {hit.path for hit in lines_with(services, old, ROOT, _MOST_LINES).hits}
    is_renaming = intents.speaks_of_renaming(request) and old in re.findall(r"\w+", request)
    return intents.means_everywhere(request) or (is_renaming and is_shared_name(services, old))


def replacement_in_all(
    services: Services, request: str, begun: tuple[str, str] | None = None
) -> ToolCall | None:
    """Return the change of all files. `begun` is an old and a new text that one file has been changed by."""
    with suppress(HandymanError):
        if (pair := begun or intents.replacement(request)) and is_for_all_files(services, request, pair[0]):
            given = {"path": ROOT, "old_text": pair[0], "new_text": pair[1], "replace_all": True}
            is_text = lines_with(services, pair[0], ROOT, 1).hits and not files_named(services, pair[0])
            return ToolCall("replace_in_file", given) if is_text else None
    return None


def renaming_of_file(services: Services, request: str) -> ToolCall | None:
    """Return the move, if the request has a file's name, then a new one of its type, and no folder."""
    names = re.findall(r"[\w./-]*\w\.[a-z]+\b|\w/(?!\w)", request)
    is_other = intents.speaks_of_files(request) or intents.only_asks(request)
    if len(names) != 2 or is_other or not intents.speaks_of_naming(request):
        return None
    found, new = files_named(services, request), names[1]
    if len(found) != 1 or not found[0].endswith(names[0]) or intents.speaks_of_a_part(request, names[0]):
        return None
    old = PurePath(found[0])
    call = ToolCall("move_file", {"src": str(old), "dst": str(old.parent / new)})
    return call if PurePath(new).suffix == old.suffix and "/" not in new else None


def start_of_script(services: Services, request: str) -> ToolCall | None:
    named = files_named(services, request) if intents.asks_for_run(request) else []
    if not named and (route := _route(request)) and intents.speaks_of_starting(request):
        # The server that is meant has the path in its code.
        with suppress(HandymanError):
            named = list({hit.path for hit in lines_with(services, f'"{route}"', ROOT, _MOST_LINES).hits})
    commands = [command for path in named if (command := command_to_start(path))]
    return ToolCall("run_command", {"command": commands[0]}) if len(commands) == 1 else None


def request_to_server(services: Services, request: str, *, is_new: bool = False) -> ToolCall | None:
    """Return the request to the newest server, for a path that is named, or for a question on a new one."""
    route = _route(request)
    servers = services.use(Jobs).servers()
    if not (servers and (route or (is_new and intents.only_asks(request)))):
        return None
    return ToolCall("run_command", {"command": servers[-1].curl(route)})


def _route(request: str) -> str:
    """Return the path to request. In "add a /health route", there is none."""
    return "" if intents.asks_for_change(request) else "".join(_ROUTE.findall(request)[:1])


def read_of_page(request: str) -> ToolCall | None:
    # An address in an order to change a file is text to write.
    url = "" if intents.asks_for_change(request) else first_url(request)
    words = " ".join(request.replace(url, "").split()) if url else ""
    return ToolCall("fetch_content", {"url": url, "query": words}) if url else None
