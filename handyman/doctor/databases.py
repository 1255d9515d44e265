"""SQLite's full check of each database, which is never made, migrated or restored on the way."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing

from handyman.doctor.findings import Finding
from handyman.errors import explain
from handyman.journal.journal import Journal
from handyman.journal.records import MIGRATIONS
from handyman.memory import legacy
from handyman.memory.store import Store
from handyman.services import Services
from handyman.store.database import Database, StoreError
from handyman.text.wording import shorten, size


class _Inspected(Database):
    def inspect(self) -> str:
        """Raises StoreError."""
        for _ in range(2):
            stamp = self.path.stat().st_mtime_ns
            try:
                return self._inspect_once()
            except StoreError:
                # A server that began to write meanwhile can make a sound file look damaged.
                if self.path.stat().st_mtime_ns == stamp:
                    raise
        return self._inspect_once()

    def _inspect_once(self) -> str:
        try:
            with closing(self._open_unchanged()) as db:
                if self._migrations:
                    self._version(db)
                if (verdict := db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
                    damage = sqlite3.DatabaseError(shorten(" ".join(verdict.split()), 160))
                    damage.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
                    raise damage
                return f"{self.path} is sound ({size(self.path.stat().st_size)}){self._remark(db)}"
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from None

    def _open_unchanged(self) -> sqlite3.Connection:
        # Even a reader leaves -wal and -shm files behind. Where there is no log, nobody is writing.
        logged = any(os.path.exists(f"{self.path}{end}") for end in ("-wal", "-journal"))
        return sqlite3.connect(f"{self.path.as_uri()}?{'mode=ro' if logged else 'immutable=1'}", uri=True)

    def _remark(self, db: sqlite3.Connection) -> str:
        return ""


class _Memory(_Inspected, Store):
    def refuse_links(self) -> None:
        if (inside := self._workspace.relative(str(self.path.parent))) is None:
            return
        try:
            with self._workspace.folder(inside) as folder:
                self._refuse_links(folder)
        except FileNotFoundError:
            pass
        except OSError as error:
            raise StoreError(
                f"Cannot use {self.path.parent}: {explain(error)}. It must be a real folder; "
                "MCP_CACHE_DIR is the way to keep the memory elsewhere."
            ) from None

    def _remark(self, db: sqlite3.Connection) -> str:
        if self._version(db) or not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            return ""
        if legacy.is_legacy(db):
            return "; it is Handyman-MCP's, and is adopted on first use"
        raise StoreError(f"{self.path} is another program's database. Move it aside to go on.")


def memory(services: Services) -> Finding:
    store = _Memory(services)
    store.refuse_links()
    backup = store.backup.newest()
    made = backup and time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(backup.stat().st_mtime))
    if not store.path.exists():
        if backup:
            return Finding("warn", f"{store.path} is missing. Its next use restores the backup of {made}.")
        return Finding("ok", f"nothing is stored yet in {store.path}")
    try:
        return Finding("ok", store.inspect())
    except StoreError as error:
        restored = f" Once it is gone, the backup of {made} is restored." if backup else ""
        return Finding("FAIL", f"{error}{restored if 'aside' in str(error) else ''}")


def state(services: Services) -> Iterator[Finding]:
    """The undo journal, and whichever other database this workspace has by now."""
    journal = services.use(Journal).records.database.path
    folder = services.settings.state_dir
    for path in sorted([*folder.glob("*.db"), *folder.glob("vectors/*.db")]):
        try:
            yield Finding("ok", _Inspected(path, MIGRATIONS if path == journal else ()).inspect())
        except StoreError as error:
            yield Finding("FAIL", str(error))
