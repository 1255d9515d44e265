"""Finds the files, the code and the tests that a request is about."""

import os
import re
from contextlib import suppress
from itertools import islice
from pathlib import PurePath

from handyman.errors import HandymanError
from handyman.features.code.languages import language_of
from handyman.services import Services
from handyman.text.lines import to_lf
from handyman.workspace.paths import ROOT, Workspace
from handyman.workspace.search.keywords import Keywords
from handyman.workspace.search.walk import walk

_LOOKED_AT = 5000
_MOST_FILES = 2
_MOST_TESTS = 3
_FILE_BYTES = 1500
_TEST_BYTES = 20_000
_TEST = re.compile(r"(?:^|/)test_[^/]*$|[._](?:test|spec)\.\w+$")
_IMPORT = re.compile(r"(?m)^.*\b(?:import|require)\b.*")


def quoted_suspects(services: Services, text: str) -> dict[str, str]:
    """Return the one or two short source files that the text is about, by their paths.

    A small model would edit them without reading them.
    """
    quotes = {}
    with suppress(HandymanError):
        paths = _suspects(services, text)
        for path in paths if len(paths) <= _MOST_FILES else ():
            code = to_lf(services.use(Workspace).read_text(path, _FILE_BYTES)).rstrip()
            quotes[path] = quoted(path, code)
    return quotes


def quoted(path: str, text: str) -> str:
    return f"{path} has:\n```\n{text}\n```\n\n"


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def tests_meant(services: Services, text: str) -> list[str]:
    """Return the test files that the text names or describes, or all of them, if those are few."""
    tests = list(filter(is_test, _sources(services)))
    words = Keywords(re.sub(r"(?i)\btests?\b", "", text))
    meant = _named(services, tests, text) or list(filter(words.within, tests)) or tests
    return meant if len(meant) <= _MOST_TESTS else []


def has_a_test(services: Services, path: str) -> bool:
    """True for code with a test file of its name."""
    stem = PurePath(path).stem
    tests = filter(is_test, _sources(services)) if language_of(path) else ()
    return any(stem in re.split(r"^test_|[._](?:test|spec)$", PurePath(test).stem) for test in tests)


def files_named(services: Services, text: str) -> list[str]:
    return _named(services, _files(services), text)


def imported_by(services: Services, tests: str) -> list[str]:
    return _imported(_sources(services), tests)


def _imported(sources: list[str], tests: str) -> list[str]:
    modules = set(re.findall(r"[\w-]+", " ".join(_IMPORT.findall(tests))))
    return [path for path in sources if PurePath(path).stem in modules and not is_test(path)]


def _suspects(services: Services, text: str) -> list[str]:
    """Return the source files that the text names. If it names only tests, return those that they import."""
    sources = _sources(services)
    named = _named(services, sources, text)
    code = [path for path in named if not is_test(path)]
    if code:
        return code
    read = services.use(Workspace).read_text
    return _imported(sources, "\n".join(read(path, _TEST_BYTES) for path in named[:_MOST_FILES]))


def _sources(services: Services) -> list[str]:
    return list(filter(language_of, _files(services)))


def _files(services: Services) -> list[str]:
    entries = islice(walk(services, ROOT, skip_build=True), _LOOKED_AT)
    return [entry.path for entry in entries if entry.kind == "file"]


def _named(services: Services, paths: list[str], text: str) -> list[str]:
    words = re.findall(r"[\w./-]*\w", text.replace(f"{services.use(Workspace).root}/", ""))
    endings = tuple({f"/{os.path.normpath(word)}" for word in words})
    return [path for path in paths if f"/{path}".endswith(endings)]
