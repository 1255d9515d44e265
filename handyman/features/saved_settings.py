"""Changing the saved settings of a running server, and saying what is in effect."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from handyman.advice import advice
from handyman.errors import ToolError, explain
from handyman.services import Services
from handyman.settings import saved
from handyman.settings.saved import KEYS, ROOT_KEY, URL_OF_SECRET, field_of, is_blank
from handyman.settings.schema import Settings
from handyman.settings.state import remove_private, write_private
from handyman.settings.values import MASK, without_password
from handyman.text.jsonfile import JsonObject
from handyman.text.wording import did_you_mean, shorten
from handyman.workspace.journal.locks import locked

# These take effect at once. A new root needs a restart, since the workspace and the sandbox keep it.
_LIVE = tuple(key for key in KEYS if key != ROOT_KEY)
_FLAGS = tuple(f"{secret}_set" for secret in URL_OF_SECRET)


class SavedSettings:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._unsaved = services.settings.unsaved or services.settings
        self._file = services.settings.settings_file

    def describe(self) -> dict[str, Any]:
        now = self._services.settings
        answer = {
            "settings": _shown(now),
            "sources": {key: now.sources.get(field_of(key), "default") for key in KEYS},
            "settings_file": str(self._file),
        }
        try:
            return answer | self._outlook(saved.read_file(self._file)[0])
        except ToolError as error:
            return answer | {"notes": [str(error)]}

    def update(self, given: Mapping[str, object]) -> dict[str, Any]:
        changes = self._checked(given)
        with self._changing():
            document, encoding = saved.read_file(self._file)
            changes |= dict.fromkeys(_orphaned_secrets(document.values, changes))
            removed = [key for key, value in changes.items() if value is None and key in document.values]
            kept = {key: value for key, value in changes.items() if value is not None}
            for key in removed:
                document = document.without(key)
            for key, value in kept.items():
                document = document.setting(key, value, ascii_only=True)
            write_private(self._file, encoding.encode(document.text))
            outlook = self._adopt(document)
        sources = self._services.settings.sources
        winners = {key: self._unsaved.sources.get(field_of(key)) for key in kept}
        overridden = {k: by for k, by in winners.items() if by and sources.get(field_of(k)) == by}
        extra = {"removed": removed, "overridden_by": overridden}
        return {"saved": list(kept)} | {name: value for name, value in extra.items() if value} | outlook

    def reset(self) -> dict[str, Any]:
        with self._changing():
            existed = self._file.exists()
            remove_private(self._file)
            return {"deleted": existed} | self._adopt(JsonObject(self._file, ""))

    @contextmanager
    def _changing(self) -> Iterator[None]:
        # The lock lies beside the file, which servers on several workspaces may share.
        with locked(self._file.with_name(f".{self._file.name}.lock"), ["settings"]):
            try:
                yield
            except OSError as error:
                raise ToolError(f"{self._file} was not changed: {explain(error)}.") from None

    def _checked(self, given: Mapping[str, object]) -> dict[str, object]:
        """Return the values to save, with None for each that is to be removed."""
        changes: dict[str, object] = {}
        problems = []
        shown = _shown(self._services.settings)
        for key, value in given.items():
            # What get_server_settings showed in place of a secret may be sent back.
            if key in _FLAGS or value == MASK or (MASK in str(value) and value == shown.get(key)):
                continue
            if key not in KEYS:
                hint = did_you_mean(key, KEYS, 0.7) or advice("get_server_settings lists them.")
                problems.append(f"'{shorten(key, 40)}' is not a setting that can be saved.{hint}")
                continue
            try:
                parsed = None if is_blank(value) else saved.parse_value(self._unsaved, key, value)
                changes[key] = str(parsed) if parsed and key == ROOT_KEY else parsed
            except ValueError as error:
                problems.append(f"{key}: expected {error}.")
        if problems:
            raise ToolError(" ".join(["Nothing was saved.", *problems[:10]]))
        return changes

    def _adopt(self, document: JsonObject) -> dict[str, Any]:
        now, coming = self._services.settings, saved.lay_under(self._unsaved, document)[0]
        sources = {name: source for name, source in now.sources.items() if name not in _LIVE}
        sources |= {name: source for name, source in coming.sources.items() if name in _LIVE}
        self._services.settings = replace(now, **{k: getattr(coming, k) for k in _LIVE}, sources=sources)
        return self._outlook(document)

    def _outlook(self, document: JsonObject) -> dict[str, Any]:
        """Return the keys that a restart would change, and notes on saved values that it would ignore."""
        now = self._services.settings
        coming, notes = saved.lay_under(self._unsaved, document)
        pending = [key for key in KEYS if getattr(now, key) != getattr(coming, key)]
        return {"restart_required": pending} | ({"notes": notes} if notes else {})


def _orphaned_secrets(before: Mapping[str, object], changes: Mapping[str, object]) -> Iterator[str]:
    """Yield the secrets whose URL this update replaces. Refuse a new one for a URL saved earlier."""
    for secret, url in URL_OF_SECRET.items():
        default = saved.default_of(url)
        old = default if is_blank(before.get(url)) else str(before[url]).strip().rstrip("/")
        if changes.get(secret) is not None and url not in changes and old != default:
            raise ToolError(
                f"Nothing was saved. {secret} would go to {shorten(without_password(old), 200)}, which was "
                f"saved earlier. Give {url} in the same call, or null for it to remove that URL."
            )
        if secret not in changes and url in changes and (changes[url] or default) != old:
            yield secret


def _shown(settings: Settings) -> dict[str, object]:
    shown: dict[str, object] = {}
    for key in KEYS:
        value = getattr(settings, key)
        if key in URL_OF_SECRET:
            shown |= {key: value and MASK, f"{key}_set": value is not None}
        elif key.endswith("_url"):
            shown[key] = without_password(value)
        else:
            shown[key] = str(value) if key == ROOT_KEY else value
    return shown
