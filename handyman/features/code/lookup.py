"""Outlines and symbol searches. There is no index, so nothing can be stale.

A search reads only the files with a line that could declare the name, and parses those.
"""

import os
import re
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from handyman import limits
from handyman.advice import advice
from handyman.errors import ToolError
from handyman.features.code.bodies import Body
from handyman.features.code.languages import KOTLIN, NAMES, language_of
from handyman.features.code.symbols import Symbol
from handyman.runtime.threads import in_thread
from handyman.runtime.workers.pool import Workers
from handyman.services import Services
from handyman.text.encoding import decode, is_binary
from handyman.text.lines import to_lf
from handyman.text.wording import shorten, size
from handyman.workspace.paths import ROOT, Workspace
from handyman.workspace.search.candidates import Deadline, OutOfTimeError, among, candidates, source_query
from handyman.workspace.search.ripgrep import Hint, Query, escape
from handyman.workspace.search.scan import Found, Hit, excerpt, search
from handyman.workspace.search.survey import Gap, Survey
from handyman.workspace.search.walk import Entry

SOURCE_BYTES = 4 * limits.MIB
_BATCH_CHARS = 256 * 1024
_PARSE_SECONDS = 15
_LINE_CHARS = 400
_UNPARSED_LINES = 8
_DECLARING = "class|struct|interface|enum|record|trait|module|protocol|object|def|func|function|void"
_NOT_CODE = (".md", ".rst", ".txt", ".log", ".csv", ".json", ".lock", ".xml", ".yaml", ".yml", ".toml")


@dataclass
class Declared(Found):
    other_kinds: set[str] = field(default_factory=set)
    """The kinds of declaration that have the name, but were not asked for."""
    bodies: list[Body] = field(default_factory=list)
    too_large: list[str] = field(default_factory=list)
    unparsed: Found = field(default_factory=Found)
    """The lines that have the name in code that was not parsed, if no declaration was found."""


class _TooLargeError(ToolError):
    pass


async def outline(services: Services, given: str) -> tuple[str, list[Symbol]]:
    """Return a file's canonical path and its declarations."""
    path = await in_thread(services.use(Workspace).resolve, given)
    return path, await declared_in(services, path, await source_text(services, path))


async def source_text(services: Services, path: str) -> str:
    return await in_thread(_read, services.use(Workspace), path)


async def declared_in(services: Services, path: str, text: str) -> list[Symbol]:
    """Return the declarations of a text in the language of `path`."""
    return (await _parse(services, {path: text}))[path]


async def find(services: Services, name: str, kind: str, file_glob: str, limit: int) -> Declared:
    """Find the declarations of `name`, which may have its class before it, as in `User.save`."""
    owner, name = _split(name)
    found = Declared()
    # A file may hold the name in either Unicode form.
    forms = list(dict.fromkeys([name, *(unicodedata.normalize(form, name) for form in ("NFC", "NFD"))]))

    async def look(files: Sequence[Entry] | None) -> None:
        for form in forms:
            batches = _batches(services, form, file_glob, found, files)
            while not found.more and (batch := await in_thread(partial(next, batches, None))):
                for path, symbols in (await _parse(services, batch, form)).items():
                    _collect(found, path, batch[path], [s for s in symbols if _belongs(s, owner)], kind)
                found.more = len(found.hits) > limit

    try:
        await look(None)
        if not found.hits:
            query = source_query(escape(name), file_glob)
            survey = await in_thread(Survey, services, query, ROOT)
            found.advice = survey.note(Gap.DOCUMENT)
            await look(survey.ignored)
            if not found.hits:
                found.unparsed = await in_thread(_unparsed, services, query, survey.files)
    except OutOfTimeError:
        if not found.hits:
            narrower = advice("Narrow it with file_glob.")
            raise ToolError(f"The search took too long and was stopped.{narrower}") from None
        found.timed_out = True
    found.hits = sorted(found.hits, key=lambda hit: (hit.path, hit.line))[:limit]
    found.bodies.sort(key=lambda body: (body.path, body.first))
    return found


def _unparsed(services: Services, name: Query, files: Sequence[Entry]) -> Found:
    """Find the name in code that has no parser: after a keyword that declares it, or else anywhere.

    In C and C++, where a macro may have hidden the declaration, find it on lines that are not indented.
    """
    code = [f for f in files if language_of(f.path) is None and not f.path.lower().endswith(_NOT_CODE)]
    with_macros = [f for f in files if (language := language_of(f.path)) and language.has_macros]
    for before, places in (
        (rf"\b(?:{_DECLARING}) +", code),
        (r'^(?:\w[^/"]*)?\b', with_macros),
        (r"\b", code),
    ):
        query = replace(name, pattern=rf"{before}{name.pattern}\b")
        if places and (found := search(services, query, ROOT, _UNPARSED_LINES, files=places)).hits:
            return found
    return Found()


def _split(given: str) -> tuple[str, str]:
    """Split a name into its class, if any, and itself. Models also send forms such as `fun save()`."""
    quoted = re.fullmatch(r"[^`]*?(?:(\w+)\.)?`([^`\n]{1,200})`(?:\(.*)?", given.strip()[:400])
    if quoted:
        return quoted[1] or "", quoted[2]
    plain = re.sub(
        r"^(?:(?:class|interface|object|enum|fun|def|function|func|fn|val|var) +)+", "", given.strip()[:400]
    )
    *owners, name = re.split(r"\.|::", re.split(r"[(<]", plain)[0].strip())
    if not name or not name.isprintable():
        raise ToolError(f"'{shorten(given)}' is not a name. Give one such as MainActivity or User.save.")
    return "".join(owners[-1:]), name


def _belongs(symbol: Symbol, owner: str) -> bool:
    # An extension, or a Go or C++ method, has its type in its signature. A lower-case owner may be a package.
    receiver = rf"\b{re.escape(owner)}\b.*[.):] ?`?{re.escape(symbol.name)}\b"
    in_package = owner.islower() and not symbol.parents
    return not owner or owner in symbol.parents or in_package or bool(re.search(receiver, symbol.signature))


def _collect(found: Declared, path: str, text: str, symbols: Sequence[Symbol], kind: str) -> None:
    symbols = [symbol for symbol in symbols if symbol.kind != "block"]
    found.other_kinds |= {symbol.kind for symbol in symbols if kind not in ("any", symbol.kind)}
    wanted = {symbol.line: symbol.name for symbol in symbols if kind in ("any", symbol.kind)}
    lines = text.split("\n") if wanted else []
    found.hits += [Hit(path, n, excerpt(lines[n - 1], lines[n - 1].find(name))) for n, name in wanted.items()]
    shown_to = 0
    for first, last in (symbol.span for symbol in symbols if kind in ("any", symbol.kind)):
        # A C++ constructor has the name of its class, whose text shows it already.
        if last > shown_to:
            found.bodies.append(Body(path, first, lines[first - 1 : last]))
            shown_to = last


def _batches(
    services: Services, name: str, file_glob: str, found: Declared, files: Sequence[Entry] | None
) -> Iterator[dict[str, str]]:
    """Yield the texts to parse by their paths, a few at a time."""
    query = source_query(escape(name), file_glob)
    batch: dict[str, str] = {}
    room = _BATCH_CHARS
    sources = candidates(services, query, ROOT, Deadline(), sys.maxsize, partial(_promising, name))
    for path, hint in sources if files is None else among(files, sources):
        try:
            text = _read(services.use(Workspace), path)
        except _TooLargeError:
            # Without a hint from ripgrep, the file may not hold the name at all.
            if hint is not None:
                found.too_large.append(path)
            continue
        except ToolError:
            # It is unreadable, or gone by now.
            continue
        if _may_declare(name, path, text, whole=True):
            batch[path] = text
            room -= len(text)
        if room < 0:
            yield batch
            batch, room = {}, _BATCH_CHARS
    yield batch


def _promising(name: str, path: str, hint: Hint | None) -> bool:
    text = hint.text() if hint and name.isascii() else None
    return language_of(path) is not None if text is None else _may_declare(name, path, text, whole=False)


def _may_declare(name: str, path: str, text: str, *, whole: bool) -> bool:
    """False if `text` only uses the name, so the file needs no parsing. `whole` says that it is all there."""
    language = language_of(path)
    if language is None:
        return False
    before = re.compile(rf"{language.before}(?<!\w)\Z")
    for use in re.finditer(rf"{re.escape(name)}(?!\w)", text):
        start = text.rfind("\n", max(0, use.start() - _LINE_CHARS), use.start()) + 1
        if use.start() - start > _LINE_CHARS or before.search(text[start : use.start()]):
            return True
        if language is KOTLIN and _may_be_entry(text, start, use) and (not whole or "enum" in text):
            return True
    return False


def _may_be_entry(text: str, start: int, use: re.Match[str]) -> bool:
    """True if the name stands as an entry of a Kotlin enum does, which has no keyword."""
    before = text[start : use.start()].strip(" \t`")
    after = text[use.end() : use.end() + _LINE_CHARS].partition("\n")[0].strip(" \t\r`")
    return (not before or before[-1] in "{," or "@" in before) and (not after or after[0] in ",;({}/")


def _read(workspace: Workspace, path: str) -> str:
    with workspace.open(path) as file:
        if language_of(path) is None:
            raise ToolError(f"{path} has no outline: those are made for {NAMES}. Read or search it instead.")
        length = os.fstat(file.fileno()).st_size
        if length > SOURCE_BYTES:
            raise _TooLargeError(
                f"{path} is over {size(SOURCE_BYTES)}, too large to parse. Search it instead."
            )
        data = file.read(length)
    if is_binary(data):
        raise ToolError(f"{path} is a binary file, so it has no outline.")
    return to_lf(decode(data)[0])


async def _parse(services: Services, files: dict[str, str], name: str = "") -> dict[str, list[Symbol]]:
    what = f"Parsing {next(iter(files))}" + (" and the files after it" if len(files) > 1 else "")
    symbols: dict[str, list[Symbol]] = await services.use(Workers).run(
        "handyman.features.code.parsing:outlines", files, name, seconds=_PARSE_SECONDS, what=what
    )
    return symbols
