"""What a run of a test file says: where it failed, and which code that points to."""

import re
import shlex
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath

from handyman.errors import HandymanError
from handyman.features.code.lookup import declared_in, source_text
from handyman.features.code.symbols import Symbol
from handyman.features.debugging.suspects import imported_by
from handyman.runtime.threads import in_thread
from handyman.services import Services

_CODE_CHARS = 2000
_LINES_BEFORE = 12
_MESSAGE = re.compile(r"(?m)^(?:E +.*|[\w.]*(?:Error|Exception)\b.*)")
_FRAME = re.compile(r"(?:line \d+,|:\d+:) in (\w+)|\bat (?:\w+\.)?(\w+) \(")


@dataclass(frozen=True)
class Source:
    path: str
    text: str
    symbols: Sequence[Symbol]

    def of(self, symbol: Symbol) -> str:
        first, last = symbol.span
        return "\n".join(self.text.split("\n")[first - 1 : last])


async def parsed(services: Services, path: str, text: str | None = None) -> Source | None:
    """Return a file with its declarations, or `text` in that file's language. None if that cannot be done."""
    with suppress(HandymanError):
        text = await source_text(services, path) if text is None else text
        return Source(path, text, await declared_in(services, path, text))
    return None


def command_for(path: str, text: str) -> str:
    """Return the command that runs a test file, or "" if only its project's build knows how."""
    # Python would take its cache for a file that has changed twice in a second, and kept its size.
    if path.endswith(".py"):
        runner = "-m unittest " if "unittest" in text else "-m pytest -q --tb=short "
        return f"python3 -B {runner if 'def test' in text else ''}{shlex.quote(path)}"
    return f"node {shlex.quote(path)}" if path.endswith((".js", ".mjs", ".cjs")) else ""


@dataclass(frozen=True)
class Trace:
    test: Source
    output: str

    @property
    def places(self) -> list[int]:
        """The lines of the test at which it failed."""
        name = re.escape(PurePath(self.test.path).name)
        return [int(line) for line in re.findall(rf'\b{name}(?:", line |:)(\d+)', self.output)]

    @property
    def check(self) -> str:
        """The first failing test, as far as the line that failed."""
        last = self.places[0]
        starts = [s.span[0] + 1 for s in self.test.symbols if s.span[0] < last <= s.span[1]]
        first = max(*starts, last - _LINES_BEFORE) if starts else last
        return textwrap.dedent("\n".join(self.test.text.split("\n")[first - 1 : last]))

    @property
    def message(self) -> str:
        return "".join(_MESSAGE.findall(self.output)[:1])

    @property
    def summary(self) -> str:
        made = [self.test.of(symbol) for symbol in self.test.symbols if symbol.name == "setUp"]
        # The test's data is often made there.
        lines = textwrap.dedent(made[0].partition("\n")[2]).split("\n") if len(made) == 1 else []
        return "\n".join([*lines[:_LINES_BEFORE], self.check, self.message])

    def is_better_than(self, earlier: "Trace") -> bool:
        """True if it failed in only some of the same places, and none of the output is missing."""
        return "characters cut" not in self.output and set() < set(self.places) < set(earlier.places)

    async def blamed(self, services: Services) -> list[tuple[Source, Symbol]]:
        """Return the declarations that the failure names and those that they use, as far as they fit."""
        if not (self.places and (sources := await _imported(services, [self.test]))):
            return []
        further = [source for source in await _imported(services, sources) if source not in sources]
        frames = " ".join(map("".join, _FRAME.findall(self.output)))
        named = list(_named(sources, f"{self.check} {frames}"))
        used = _named([*sources, *further], " ".join(source.of(symbol) for source, symbol in named))
        found: list[tuple[Source, Symbol]] = []
        room = _CODE_CHARS
        for source, symbol in [*named, *used]:
            is_shown = any(s is source and o.span[0] <= symbol.line <= o.span[1] for s, o in found)
            if not is_shown and len(source.of(symbol)) <= room:
                found.append((source, symbol))
                room -= len(source.of(symbol))
        return sorted(found, key=lambda pair: (pair[0].path, pair[1].line))


async def _imported(services: Services, importers: Sequence[Source]) -> list[Source]:
    text = "\n".join(source.text for source in importers)
    paths = await in_thread(imported_by, services, text)
    return [source for path in paths if (source := await parsed(services, path))]


def _named(sources: Sequence[Source], text: str) -> Iterator[tuple[Source, Symbol]]:
    words = set(re.findall(r"\w+", text))
    return ((source, symbol) for source in sources for symbol in source.symbols if symbol.name in words)
