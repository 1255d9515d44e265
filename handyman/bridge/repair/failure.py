"""What a run of a test file says: where it failed, and which code that points to."""

import re
import shlex
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from handyman.bridge.display import DECLINED
from handyman.bridge.public_types import CallRecord
from handyman.features.code.symbols import Symbol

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


def command_for(test: Source) -> str:
    """Return the command that runs a test file, or "" if only its project's build knows how."""
    # Python would take its cache for a file that has changed twice in a second, and kept its size.
    if test.path.endswith(".py"):
        is_plain = not any(symbol.name.startswith("test") for symbol in test.symbols)
        runner = "" if is_plain else "-m unittest " if "unittest" in test.text else "-m pytest -q --tb=short "
        return f"python3 -B {runner}{shlex.quote(test.path)}"
    return f"node {shlex.quote(test.path)}" if test.path.endswith((".js", ".mjs", ".cjs")) else ""


@dataclass(frozen=True)
class Run:
    test: Source
    record: CallRecord

    @property
    def passed(self) -> bool:
        return self.record.ok and self.record.result.startswith("Exit code: 0")

    @property
    def places(self) -> list[int]:
        """The lines of the test at which it failed."""
        if self.passed:
            return []
        name = re.escape(PurePath(self.test.path).name)
        return [int(line) for line in re.findall(rf'\b{name}(?:", line |:)(\d+)', self.record.result)]

    def improves_on(self, earlier: "Run") -> bool:
        """True unless the run speaks against the edit before it. One that the user declined does not."""
        if self.passed or self.record.result.startswith(DECLINED):
            return True
        is_whole = "characters cut" not in self.record.result
        return is_whole and set() < set(self.places) < set(earlier.places)

    @property
    def check(self) -> str:
        """The first failing test, as far as the line that failed."""
        last = self.places[0]
        starts = [s.span[0] + 1 for s in self.test.symbols if s.span[0] < last <= s.span[1]]
        first = max(*starts, last - _LINES_BEFORE) if starts else last
        return textwrap.dedent("\n".join(self.test.text.split("\n")[first - 1 : last]))

    @property
    def message(self) -> str:
        return "".join(_MESSAGE.findall(self.record.result)[:1])

    def blamed(self, sources: Sequence[Source]) -> list[tuple[Source, Symbol]]:
        """Return the declarations that the failure names and those that they use, as far as they fit."""
        frames = " ".join(map("".join, _FRAME.findall(self.record.result)))
        named = list(_named(sources, f"{self.check} {frames}"))
        used = _named(sources, " ".join(source.of(symbol) for source, symbol in named))
        found: list[tuple[Source, Symbol]] = []
        room = _CODE_CHARS
        for source, symbol in [*named, *used]:
            is_shown = any(s is source and o.span[0] <= symbol.line <= o.span[1] for s, o in found)
            if not is_shown and len(source.of(symbol)) <= room:
                found.append((source, symbol))
                room -= len(source.of(symbol))
        return sorted(found, key=lambda pair: (pair[0].path, pair[1].line))


def _named(sources: Sequence[Source], text: str) -> Iterator[tuple[Source, Symbol]]:
    words = set(re.findall(r"\w+", text))
    return ((source, symbol) for source in sources for symbol in source.symbols if symbol.name in words)
