"""Quotes the code that a request for a fix is about, since a small model edits without reading it."""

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
from handyman.workspace.search.walk import walk

_LOOKED_AT = 5000
_MOST_FILES = 2
_FILE_BYTES = 1500
_TEST_BYTES = 20_000
_TEST = re.compile(r"(?:^|/)test_[^/]*$|[._](?:test|spec)\.\w+$")
_IMPORT = re.compile(r"(?m)^.*\b(?:import|require)\b.*")


def quoted_suspects(services: Services, text: str) -> dict[str, str]:
    """Return the one or two short source files that the text is about, by their paths."""
    quotes = {}
    with suppress(HandymanError):
        paths = _suspects(services, text)
        for path in paths if len(paths) <= _MOST_FILES else ():
            code = to_lf(services.use(Workspace).read_text(path, _FILE_BYTES)).rstrip()
            quotes[path] = f"{path} has:\n```\n{code}\n```\n\n"
    return quotes


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def _suspects(services: Services, text: str) -> list[str]:
    """Return the source files that the text names. If it names only tests, return those that they import."""
    workspace = services.use(Workspace)
    entries = islice(walk(services, ROOT, skip_build=True), _LOOKED_AT)
    sources = [entry.path for entry in entries if entry.kind == "file" and language_of(entry.path)]
    words = re.findall(r"[\w./-]*\w", text.replace(f"{workspace.root}/", ""))
    endings = tuple({f"/{os.path.normpath(word)}" for word in words})
    named = [path for path in sources if f"/{path}".endswith(endings)]
    if code := [path for path in named if not is_test(path)]:
        return code
    tests = "\n".join(workspace.read_text(path, _TEST_BYTES) for path in named[:_MOST_FILES])
    modules = set(re.findall(r"[\w-]+", " ".join(_IMPORT.findall(tests))))
    return [path for path in sources if PurePath(path).stem in modules]
