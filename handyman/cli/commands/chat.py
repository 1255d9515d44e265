"""`handyman chat ["prompt"]`. It exits with 1 when the last prompt got no answer."""

import argparse
import asyncio
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from handyman.bridge.conversation import Conversation, Options
from handyman.bridge.display import Terminal
from handyman.bridge.toolkit import Choice, Toolkit
from handyman.features.llm.budget import sized_for_model
from handyman.services import Services
from handyman.text.encoding import decode, detect
from handyman.text.lines import to_lf
from handyman.text.wording import count

_COMMANDS = "/clear forgets the conversation; /exit or Ctrl-D leaves; Ctrl-C stops a reply."


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("prompt", nargs="*", help="answer this and exit; - reads it from stdin. Without it, a conversation")
    add("--model", dest="OLLAMA_MODEL", metavar="NAME", help="instead of OLLAMA_MODEL")
    add("--max-rounds", type=int, default=10, metavar="N", help="replies of the model for each prompt (10)")
    add("-y", "--yes", action="store_true", help="run destructive calls without asking")


def run(options: argparse.Namespace, services: Services) -> int:
    services = Services(sized_for_model(services.settings))
    choice = Choice(",".join(services.settings.tools) or "small", gitea=not services.settings.tools)
    terminal = Terminal(allow_all=options.yes)
    start = partial(Conversation, services, Options(choice, options.max_rounds, guided=True), terminal)
    # The loop runs only during a reply, which leaves line editing and Ctrl-C at the prompt to Python.
    with asyncio.Runner() as runner:
        try:
            if options.prompt:
                given = options.prompt != ["-"]
                prompt = " ".join(options.prompt) if given else _text(sys.stdin.buffer.read())
                return terminal.finish(runner.run(start().run(prompt)).error)
            tools = count(len(runner.run(Toolkit.gather(services, choice)).offers), "tool")
            terminal.note(f"{services.settings.ollama_model} with {tools} in {services.settings.base_dir}")
            return _converse(runner, start, terminal)
        finally:
            runner.run(services.aclose())


def _converse(runner: asyncio.Runner, start: partial[Conversation], terminal: Terminal) -> int:
    conversation, status = start(), 0
    for line in _typed_lines(terminal) if sys.stdin.isatty() else _piped_lines():
        prompt = line.strip()
        if prompt in ("/exit", "/quit", "/bye"):
            break
        if prompt == "/clear":
            conversation = start()
        elif prompt == "/help":
            terminal.note(_COMMANDS)
        elif prompt:
            try:
                status = terminal.finish(runner.run(conversation.run(prompt)).error)
            except KeyboardInterrupt:
                if not sys.stdin.isatty():
                    raise
                status = terminal.finish("Stopped.")
    return status


def _typed_lines(terminal: Terminal) -> Iterator[str]:
    with suppress(ImportError):
        import readline  # noqa: F401 (importing it gives `input` line editing and history)
    terminal.note(_COMMANDS)
    while True:
        try:
            yield input("> ")
        except KeyboardInterrupt:
            print()
        except EOFError:
            print()
            return


def _piped_lines() -> Iterator[str]:
    """Yield each line as it arrives, since another program may wait for the answer before it writes on."""
    for data in sys.stdin.buffer:
        # UTF-16 cannot be split at the byte of a line break.
        yield from _text(data + sys.stdin.buffer.read() if detect(data).wide else data).split("\n")


def _text(data: bytes) -> str:
    return to_lf(decode(data)[0])
