"""Tells a small model its next call, from what it has looked at and from the request that it has repeated."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import PurePath

from handyman.advice import advice
from handyman.errors import HandymanError
from handyman.features import evident
from handyman.features.debugging.leads import Fixing, to_run
from handyman.features.debugging.suspects import files_named, has_a_test, is_test, tests_meant
from handyman.features.evident import as_order
from handyman.features.meant_line import to_edit_line
from handyman.features.undo_order import edit_to_undo, to_undo, was_changed_last
from handyman.sandbox.current_call import current_call
from handyman.sandbox.jobs import Job
from handyman.services import Context
from handyman.text import intents
from handyman.workspace.hearing import ask, may_ask, part_about
from handyman.workspace.missed_script import command_to_start
from handyman.workspace.paths import Workspace
from handyman.workspace.search.keywords import Keywords
from handyman.workspace.shown import Shown

_SCRIPT_BYTES = 20_000
# A model that ignores the asking searches for a name or two, such as "delete user".
_FEWEST_WORDS = 4
_PROGRAM = re.compile(r"(?m)^(?:print\(|echo |console\.log\()|\.serve_forever\(|\.listen\(|\bapp\.run\(")
_NO_TEST_RAN = re.compile(r"(?i)usage: |no tests ran|Ran 0 tests|command not found|No module named pytest")
_HIT = re.compile(r"(?m)^([^:\n]+):\d+:.*")
_EDITS = ("replace_in_file", "delete_line", "append_to_file")
_CHANGE_OR_ANSWER = "If the user gave a new value, call the tool that makes that change. Otherwise answer."
_CHANGE = "Now call the tool that makes this change, with the path and the text from these lines."


def lead_on(ctx: Context, words: str) -> None:
    """End the answer with these words, in place of the profile's."""
    if words:
        current_call().remarks.append(" ".join([words, *ctx.retry_after(words)]))


def after_read(ctx: Context, path: str) -> str:
    if not may_ask(ctx):
        return ""
    if is_test(path):
        return to_run(ctx, path)
    if ctx.use(Fixing).trial:
        return ""
    is_open = _is_program(ctx, path) or was_changed_last(ctx.services, path) or has_a_test(ctx.services, path)
    return ask(ctx, partial(_after_reading, ctx, path)) if is_open else ""


def after_search(ctx: Context, query: str, answer: str) -> str:
    """Lead on from a search that names a file or ends in a test, since the user seldom wants just lines."""
    if not may_ask(ctx):
        return ""
    named = files_named(ctx.services, query) if "." in query else []
    if tests := list(filter(is_test, named)):
        return to_run(ctx, tests[0])
    return ask(ctx) if named or (_speaks_of_tests(query) and any(map(is_test, _HIT.findall(answer)))) else ""


def after_server_start(ctx: Context, server: Job) -> str:
    def follow(request: str) -> str:
        order = as_order(evident.request_to_server(ctx.services, request, is_new=True))
        return order or f"The server runs on port {server.port}. Now do the rest, or tell the user."

    return ask(ctx, follow) or server.how_to_request().strip()


def after_failed_command(ctx: Context, command: str, output: str) -> str:
    """Lead on from a test runner that ran no test, for the model has guessed how to call it."""
    is_guess = may_ask(ctx) and _speaks_of_tests(command) and _NO_TEST_RAN.search(output)
    tests = tests_meant(ctx.services, command) if is_guess else []
    return to_run(ctx, tests[0]) if tests else ""


def without_looking(ctx: Context, request: str) -> str:
    """Return the call that the request needs, if no search is needed for it."""
    services = ctx.services
    if order := _to_undo_or_test(ctx, request):
        return order
    if everywhere := evident.replacement_in_all(services, request):
        # The model may have misspelt the new text in repeating it. The old one is known to be there.
        given = {name: value for name, value in everywhere.arguments.items() if name != "new_text"}
        return as_order(replace(everywhere, arguments=given))
    call = (
        evident.renaming_of_file(services, request)
        or evident.request_to_server(services, request)
        or evident.start_of_script(services, request)
        or evident.read_of_page(request)
    )
    return as_order(call)


def with_the_lines(ctx: Context, request: str, answer: str, guessed_with: str) -> str:
    """Return the order to make the change that the request asks for, in the best line of its search."""
    words = Keywords(request)
    hits = [(len(words.within(hit[0])), hit[1]) for hit in _HIT.finditer(answer)]
    if not hits or len(request.split()) < _FEWEST_WORDS or intents.speaks_of_files(request):
        return ""
    fit, best = hits[0]
    ctx.use(Shown).of(best).is_proposed = True
    # A word in common may be chance, and the model would change whatever it is pointed to.
    is_clear = all(other < fit for other, path in hits if path != best)
    if is_clear and (order := to_edit_line(ctx, best, request, guessed_with)):
        return order
    is_change = intents.asks_for_change(request) or (
        guessed_with in _EDITS and not intents.only_asks(request)
    )
    return _CHANGE if is_change else ""


def to_replace_in_all(ctx: Context, old: str) -> str:
    """Lead on from a replacement of every match in one file, when other files have the text too."""

    def follow(request: str) -> str:
        if evident.is_for_all_files(ctx.services, part_about(request, old), old):
            return 'Other files still have it. Call replace_in_file again with path=".".'
        return "Tell the user what you did, and which other files have that text."

    return ask(ctx, follow)


def _to_undo_or_test(ctx: Context, request: str) -> str:
    if edit_to_undo(ctx.services, request, must_name=True):
        return to_undo(ctx)
    tests = tests_meant(ctx.services, request) if intents.asks_to_pass_test(request) else []
    return to_run(ctx, tests[0]) if tests else ""


def _after_reading(ctx: Context, path: str, request: str) -> str:
    if order := _to_undo_or_test(ctx, request):
        return order
    request = part_about(request, PurePath(path).stem)
    order = _to_start(path) if intents.asks_for_run(request) else ""
    return order or (_CHANGE if intents.asks_for_change(request) else _CHANGE_OR_ANSWER)


def _to_start(path: str) -> str:
    command = command_to_start(path)
    return advice(f'Call run_command with command="{command}".').strip() if command else ""


def _speaks_of_tests(text: str) -> bool:
    return "test" in text.casefold()


def _is_program(ctx: Context, path: str) -> bool:
    with suppress(HandymanError):
        return bool(
            command_to_start(path) and _PROGRAM.search(ctx.use(Workspace).read_text(path, _SCRIPT_BYTES))
        )
    return False
