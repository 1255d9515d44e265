"""The memory's database, context.db, which is created, adopted or restored when it is first opened.

Invariants: reading makes no file where there is no memory. Inside the workspace, nothing is opened through
a link. Adopting or restoring is part of the transaction that makes the tables, so it happens once and whole.
"""

import fcntl
import logging
import os
import sqlite3
import stat
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path

from handyman.errors import explain
from handyman.features.memory import archive, legacy
from handyman.features.memory.backups import RollingBackup, copy_database, open_to_read, read_database
from handyman.features.memory.tables import MIGRATIONS
from handyman.runtime.database import Database, StoreError, migrate
from handyman.runtime.threads import in_thread
from handyman.services import Services
from handyman.workspace.paths import Workspace, kind_of

log = logging.getLogger(__name__)

_NAME = "context.db"
_COMPANIONS = (f"{_NAME}-wal", f"{_NAME}-shm", f"{_NAME}-journal")


class Store(Database):
    def __init__(self, services: Services) -> None:
        super().__init__(services.settings.cache_dir / _NAME, MIGRATIONS)
        # A saved setting can narrow the workspace, but what is then outside it is no more trusted.
        self._workspace = Workspace(services, services.settings.outer_dir)
        self.backup = RollingBackup(services.settings, super().read)
        self.notices: list[str] = []
        """Messages that the user should see once. Whoever shows one removes it."""

    def read(self) -> AbstractContextManager[sqlite3.Connection]:  # type: ignore[override]
        return super().read() if os.path.lexists(self.path) or self.backup.newest() else _empty()

    @contextmanager
    def write(self, *, synced: bool = True) -> Iterator[sqlite3.Connection]:
        with super().write(synced=synced) as db:
            yield db
        self.backup.schedule()

    def misplaced(self) -> Path | None:
        """Return any link or special file that stands in the place of the database's files or folders.

        Only the workspace is checked, because there the model or a clone could have made one.
        """
        folders = [f for f in reversed(self.path.parents) if f.is_relative_to(self._workspace.root)]
        files = [self.path.with_name(name) for name in (_NAME, *_COMPANIONS)] if folders else []
        for place in (*folders, *files):
            with suppress(FileNotFoundError):
                status = place.lstat()
                is_file = stat.S_ISREG(status.st_mode) and status.st_nlink <= 1
                if not (stat.S_ISDIR(status.st_mode) if place in folders else is_file):
                    return place
        return None

    async def aclose(self) -> None:
        await in_thread(self.backup.flush)
        self.close()

    def _prepare(self) -> None:
        inside = self._workspace.relative(str(self.path.parent))
        try:
            if inside is None:
                super()._prepare()
                folder = os.open(self.path.parent, os.O_RDONLY | os.O_DIRECTORY)
            else:
                self._workspace.make_hidden_folders()
                with self._workspace.folder(inside, create=True) as found:
                    folder = os.open(".", os.O_RDONLY | os.O_DIRECTORY, dir_fd=found)
            try:
                with suppress(OSError):  # Some network file systems cannot lock a folder.
                    fcntl.flock(folder, fcntl.LOCK_EX)
                self._refuse_links()
                _create(folder)
            finally:
                os.close(folder)
        except OSError as error:
            raise StoreError(f"Cannot use {self.path}: {explain(error)}.") from None

    def _refuse_links(self) -> None:
        if place := self.misplaced():
            status = place.lstat()
            kind = "a hard link" if stat.S_ISREG(status.st_mode) else kind_of(status)
            raise StoreError(
                f"{place} is {kind}, so the memory was not opened. Ask the user to remove it; "
                "MCP_CACHE_DIR is the way to keep the memory elsewhere."
            )

    def _upgrade(self, connection: sqlite3.Connection, version: int) -> None:
        earlier, notice = self._earlier_memory(connection) if version == 0 else (None, "")
        super()._upgrade(connection, version)
        if earlier is not None:
            for remark in archive.load(connection, earlier).remarks:
                log.warning(remark)
            log.warning(notice)
            self.notices.append(notice)
            self.backup.schedule()

    def _earlier_memory(self, db: sqlite3.Connection) -> tuple[archive.Archive | None, str]:
        """Return what a new database starts with, from Handyman-MCP or a backup, and a notice of that."""
        if legacy.is_legacy(db):
            copy = self._keep_original()
            found = legacy.read(db)
            legacy.drop(db)
            return found, f"The Handyman-MCP database was adopted. A copy of the original is at {copy}."
        if db.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise StoreError(f"{self.path} is another program's database. Move it aside to go on.")
        if (backup := self.backup.newest()) is None:
            return None, ""
        made = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(backup.stat().st_mtime))
        return read_database(backup), f"{_NAME} was missing, and was restored from its backup of {made}."

    def _keep_original(self) -> Path:
        """Copy a Handyman-MCP database before it is adopted, and return the copy's path."""
        copy = self.backup.path.with_name(f"legacy-{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}.db")
        try:
            # An adoption that was killed leaves a partial copy, with another time in its name.
            for leftover in copy.parent.glob("legacy-*.partial*"):
                leftover.unlink()
            # A connection that is writing cannot be copied from.
            with open_to_read(self.path) as original:
                copy_database(original, copy)
        except OSError as error:
            raise StoreError(f"{self.path} was not adopted: cannot write {copy}: {explain(error)}.") from None
        return copy


def _create(folder: int) -> None:
    try:
        os.stat(_NAME, dir_fd=folder, follow_symlinks=False)
    except FileNotFoundError:
        # These belong to a deleted database, which another process may still have open.
        for name in _COMPANIONS:
            with suppress(FileNotFoundError):
                os.unlink(name, dir_fd=folder)
        with suppress(FileExistsError):
            os.close(os.open(_NAME, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder))


@contextmanager
def _empty() -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(":memory:")) as db:
        migrate(db, MIGRATIONS)
        yield db
