"""SQLite's full check of each database, which is never made, migrated or restored on the way."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from handyman.cli.doctor.findings import Finding
from handyman.errors import HandymanError
from handyman.features.memory import legacy, tables
from handyman.features.memory.store import Store
from handyman.services import Services
from handyman.text.wording import shorten, size
from handyman.workspace.journal import records


class _DamagedError(HandymanError):
    """A database is damaged. The message has no remedy, since that depends on what the file is for."""


class _Contents(NamedTuple):
    version: int
    has_tables: bool
    is_legacy: bool


def memory(services: Services) -> Finding:
    store = services.use(Store)
    path, backup = store.path, store.backup.newest()
    if place := store.misplaced():
        raise HandymanError(
            f"{place} must be a plain {'folder' if place in path.parents else 'file'}, and no link. "
            "Move it aside; MCP_CACHE_DIR is the way to keep the memory elsewhere."
        )
    made = backup and time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(backup.stat().st_mtime))
    if not path.exists():
        if backup:
            return Finding("warn", f"{path} is missing. Its next use restores the backup of {made}.")
        return Finding("ok", f"nothing is stored yet in {path}")
    try:
        contents = _inspect(path)
    except _DamagedError as error:
        restored = f" Once it is gone, the backup of {made} is restored." if backup else ""
        return Finding("FAIL", f"{error} Move it aside to go on.{restored}")
    if contents.version or not contents.has_tables:
        return _by_format(path, contents.version, len(tables.MIGRATIONS))
    if contents.is_legacy:
        return Finding("ok", f"{_sound(path)}; it is Handyman-MCP's, and is adopted on first use")
    return Finding("FAIL", f"{path} is another program's database. Move it aside to go on.")


def state(services: Services) -> Iterator[Finding]:
    """Check the undo journals, and the two that tools can do without: the call log and the embeddings."""
    folder = services.settings.state_dir
    for path in sorted([*folder.glob("*.db"), *folder.glob("vectors/*.db")]):
        is_journal = path.name.startswith("journal")
        try:
            version = _inspect(path).version
        except _DamagedError as error:
            if is_journal:
                yield Finding("FAIL", f"{error} Move it aside to go on; earlier edits then cannot be undone.")
            else:
                yield Finding("warn", f"{error} Delete it; it is begun anew.")
        except HandymanError as error:
            yield Finding("FAIL" if is_journal else "warn", str(error))
        else:
            yield (
                _by_format(path, version, len(records.MIGRATIONS))
                if is_journal
                else Finding("ok", _sound(path))
            )


def _sound(path: Path) -> str:
    return f"{path} is sound ({size(path.stat().st_size)})"


def _by_format(path: Path, version: int, newest: int) -> Finding:
    if version > newest:
        return Finding("FAIL", f"{path} is from a newer release (format {version}). Upgrade Handyman.")
    return Finding("ok", _sound(path))


def _inspect(path: Path) -> _Contents:
    for _ in range(2):
        stamp = path.stat().st_mtime_ns
        try:
            return _inspect_once(path)
        except HandymanError:
            # A server that began to write meanwhile can make a sound file look damaged.
            if path.stat().st_mtime_ns == stamp:
                raise
    return _inspect_once(path)


def _inspect_once(path: Path) -> _Contents:
    # Even a reader leaves -wal and -shm files behind. Where there is no log, nobody is writing.
    logged = any(os.path.exists(f"{path}{end}") for end in ("-wal", "-journal"))
    try:
        with closing(
            sqlite3.connect(f"{path.as_uri()}?{'mode=ro' if logged else 'immutable=1'}", uri=True)
        ) as db:
            if (verdict := db.execute("PRAGMA integrity_check(1)").fetchone()[0]) == "ok":
                version = db.execute("PRAGMA user_version").fetchone()[0]
                has_tables = db.execute("SELECT 1 FROM sqlite_master").fetchone() is not None
                return _Contents(version, has_tables, legacy.is_legacy(db))
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise HandymanError(f"Cannot read {path}: {error}.") from None
        verdict = str(error)
    raise _DamagedError(f"{path} is damaged ({shorten(' '.join(verdict.split()), 160)}).")
