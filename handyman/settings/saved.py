"""The settings that a tool call may save. Whatever the operator has set overrides them.

Invariants: the file is untrusted, so it is checked again at each start, and nothing in it stops one. The
root only narrows. The operator's key never goes to a saved URL. features/saved_settings.py ties each saved
key to its own URL.
"""

import os
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from handyman.errors import ToolError, explain
from handyman.settings import values
from handyman.settings.schema import Settings
from handyman.text.encoding import Encoding, decode
from handyman.text.jsonfile import JsonObject
from handyman.text.wording import shorten

FILE_NAME = "server_settings.json"
SAVED = "saved"
ROOT_KEY = "workspace_root"
URL_OF_SECRET = {
    "ollama_api_key": "ollama_url",
    "anthropic_api_key": "anthropic_base_url",
    "anthropic_auth_token": "anthropic_base_url",
}
KEYS = (
    *(ROOT_KEY, "ollama_url", "ollama_api_key"),
    *("anthropic_api_key", "anthropic_auth_token", "anthropic_base_url", "default_cloud_model"),
    *("cf_computer_base_url", "cf_computer_workspace", "cf_computer_timeout"),
)

_FIELDS = {setting.name: setting for setting in fields(Settings)}
_MAX_CHARS = 4096
_scalar = values.parser(str | int | float, "a string or a number")


def field_of(key: str) -> str:
    return "base_dir" if key == ROOT_KEY else key


def default_of(key: str) -> Any:
    return _FIELDS[key].default


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def read_file(path: Path) -> tuple[JsonObject, Encoding]:
    """Return the file's JSON and encoding. A missing file is empty, and a damaged one raises ToolError."""
    try:
        text, encoding = decode(path.read_bytes())
    except FileNotFoundError:
        text, encoding = "", Encoding()
    except OSError as error:
        raise ToolError(f"Cannot read {path}: {explain(error)}.") from None
    return JsonObject(path, text), encoding


def at_start(unsaved: Settings) -> Settings:
    try:
        settings, notes = lay_under(unsaved, read_file(unsaved.settings_file)[0])
    except ToolError as error:
        settings, notes = replace(unsaved, unsaved=unsaved), [f"{error} No saved setting is in use."]
    if settings.base_dir != settings.outer_dir:
        notes.append(f"A saved {ROOT_KEY} in {unsaved.settings_file} narrows the workspace.")
    old = unsaved.base_dir / "store" / FILE_NAME
    if os.path.lexists(old):
        notes.append(
            f"{old} is not loaded, because a model or a clone can write it. "
            f"To adopt it, check its URLs, then move it to {unsaved.settings_file}."
        )
    return replace(settings, warnings=(*unsaved.warnings, *notes))


def lay_under(unsaved: Settings, saved: JsonObject) -> tuple[Settings, list[str]]:
    """Return the settings with the saved ones filled in, and a sentence on each value that is ignored."""
    usable, notes = _usable(unsaved, saved)
    chosen = {field_of(key): value for key, value in usable.items() if field_of(key) not in unsaved.sources}
    sources = {**unsaved.sources, **dict.fromkeys(chosen, SAVED)}
    for secret, url in URL_OF_SECRET.items():
        if secret in unsaved.sources and chosen.get(url, default_of(url)) != default_of(url):
            notes.append(f"The {secret} from the {sources.pop(secret)} is not sent to the saved {url}.")
            chosen[secret] = usable.get(secret)
            sources |= {secret: SAVED} if secret in usable else {}
    return replace(unsaved, **chosen, sources=sources, unsaved=unsaved), notes


def parse_value(unsaved: Settings, key: str, value: object) -> object:
    """Return the setting that a JSON value stands for, or raise ValueError with what was expected."""
    text = str(_scalar(value, strict=True)).strip()
    if len(text) > _MAX_CHARS or not text.isprintable():
        raise ValueError(f"one line of at most {_MAX_CHARS} characters")
    return _narrowed(unsaved, text) if key == ROOT_KEY else _FIELDS[key].metadata["parse"](text)


def _usable(unsaved: Settings, saved: JsonObject) -> tuple[dict[str, Any], list[str]]:
    usable: dict[str, Any] = {}
    problems = {key: "there is no such setting" for key in saved.values if key not in KEYS}
    for key in KEYS:
        try:
            if not is_blank(saved.values.get(key)):
                usable[key] = parse_value(unsaved, key, saved.values[key])
        except ValueError as error:
            problems[key] = f"expected {error}"
    for secret, url in URL_OF_SECRET.items():
        if url in problems and usable.pop(secret, None):
            problems[secret] = f"it belongs to {url}"
    return usable, [
        f"{unsaved.settings_file}, line {saved.line_of(key)}: {shorten(key)} is ignored; {problem}."
        for key, problem in problems.items()
    ]


def _narrowed(unsaved: Settings, text: str) -> Path:
    outer, cache = unsaved.outer_dir, unsaved.cache_dir
    try:
        root = Path(os.path.realpath(outer / values.path(text), strict=True))
    except (OSError, RecursionError):
        root = None
    if not (root and root.is_relative_to(outer) and str(root).isprintable() and os.path.isdir(root)):
        raise ValueError(f"a folder inside {outer}, since a saved root can only narrow the workspace")
    # Case is ignored here, as it is in the workspace's own rules.
    lower = Path(str(root).lower())
    private = (Path(str(folder).lower()) for folder in (cache, unsaved.state_root))
    if {".git", ".mcp_cache"} & set(lower.parts[len(outer.parts) :]) or any(
        folder.is_relative_to(str(outer).lower()) and lower.is_relative_to(folder) for folder in private
    ):
        raise ValueError("a folder outside .git and the server's own folders")
    # Once outside the workspace, a link on the way to the cache would pass for the operator's own.
    if cache.is_relative_to(outer) and os.path.realpath(cache) != str(cache):
        raise ValueError(f"{cache} to be a real folder first")
    return root


def leads_through(path: Path, folder: Path) -> bool:
    """True if the way to `path` enters `folder`, where a link could turn it elsewhere."""
    return any(Path(os.path.realpath(step)).is_relative_to(folder) for step in (path, *path.parents))
