"""A SQLite database that several threads and processes share.

Invariants: a synced write that has returned is on disk. Migrations are append-only, and those that are
due run in one transaction with the version number, so a crash leaves the old version whole. A damaged
database, or one from a newer release, is reported and never replaced.
"""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from handyman.errors import ToolError, explain

Migration = Sequence[str]
"""SQL statements, which must not commit. A database's version is the number of migrations that have run."""

_BUSY_SECONDS = 30
_IDLE_CONNECTIONS = 4
_MAYBE_FULL = (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)

_Identity = tuple[int, int] | None
"""A file's device and inode, or None if it is missing."""


class StoreError(ToolError):
    """A database cannot be read or written."""


class Database:
    def __init__(self, path: Path, migrations: Sequence[Migration]) -> None:
        self.path = path
        self._migrations = migrations
        self._idle: list[tuple[sqlite3.Connection, _Identity]] = []
        # SQLite waits for a lock by sleeping. Threads of one process queue here instead.
        self._writer = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """Open a consistent snapshot, which neither waits for a writer nor blocks one."""
        with self._connection() as connection, _transaction(connection, "BEGIN"):
            yield connection

    @contextmanager
    def write(self, *, synced: bool = True) -> Iterator[sqlite3.Connection]:
        """Open a transaction, which is committed when the block ends and rolled back if it raises.

        A transaction that is not `synced` survives a kill, but a power cut may lose the whole of it.
        """
        with self._writer, self._connection() as connection:
            connection.execute(f"PRAGMA synchronous = {'FULL' if synced else 'NORMAL'}")
            with _transaction(connection, "BEGIN IMMEDIATE"):
                yield connection

    def close(self) -> None:
        while self._idle:
            self._idle.pop()[0].close()

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            connection, identity = self._take()
            try:
                yield connection
            finally:
                if len(self._idle) < _IDLE_CONNECTIONS:
                    self._idle.append((connection, identity))
                else:
                    connection.close()
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error

    def _take(self) -> tuple[sqlite3.Connection, _Identity]:
        while True:
            try:
                connection, identity = self._idle.pop()
            except IndexError:
                return self._open(), self._identity()
            # Writes to a file that has been deleted or replaced would be lost silently.
            if identity == self._identity():
                return connection, identity
            connection.close()

    def _identity(self) -> _Identity:
        try:
            status = os.stat(self.path)
        except OSError:
            return None
        return status.st_dev, status.st_ino

    def _prepare(self) -> None:
        """Make the database's folder. This runs before each connection is opened."""
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise StoreError(f"Cannot make the folder for {self.path}: {explain(error)}.") from None

    def _open(self) -> sqlite3.Connection:
        self._prepare()
        connection = sqlite3.connect(
            self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            connection.row_factory = sqlite3.Row
            due = self._version(connection) < len(self._migrations)
            _use_wal(connection)
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute("PRAGMA journal_size_limit = 8388608")
            if due:
                self._migrate(connection)
            # Foreign keys are turned on last, because a migration that rebuilds a table needs them off.
            connection.execute("PRAGMA foreign_keys = ON")
        except BaseException:
            connection.close()
            raise
        return connection

    def _version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if version > len(self._migrations):
            raise StoreError(
                f"{self.path} is from a newer release of Handyman (format {version}; this one reads up to "
                f"{len(self._migrations)}). It was left as it is. Upgrade Handyman."
            )
        return version

    def _migrate(self, connection: sqlite3.Connection) -> None:
        with _transaction(connection, "BEGIN IMMEDIATE"):
            # Read again under the lock: another process may have just migrated.
            self._upgrade(connection, self._version(connection))
            connection.execute(f"PRAGMA user_version = {len(self._migrations)}")

    def _upgrade(self, connection: sqlite3.Connection, version: int) -> None:
        migrate(connection, self._migrations[version:])

    def _explained(self, error: sqlite3.DatabaseError) -> StoreError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return StoreError(
                f"{self.path} is damaged ({error}). It was left as it is; move it aside to go on."
            )
        if code == sqlite3.SQLITE_FULL or (code in _MAYBE_FULL and _disk_is_full(self.path.parent)):
            return StoreError(f"Cannot write {self.path}: the disk is full. Free some space and try again.")
        if code == sqlite3.SQLITE_BUSY:
            return StoreError(f"{self.path} has been locked by another program for {_BUSY_SECONDS} s.")
        return StoreError(f"Cannot use {self.path}: {error}.")


def migrate(connection: sqlite3.Connection, migrations: Sequence[Migration]) -> None:
    for migration in migrations:
        for statement in migration:
            connection.execute(statement)


def _disk_is_full(folder: Path) -> bool:
    try:
        space = os.statvfs(folder)
    except OSError:
        return False
    return space.f_bavail * space.f_frsize < 65536


@contextmanager
def _transaction(connection: sqlite3.Connection, begin: str) -> Iterator[None]:
    connection.execute(begin)
    try:
        yield
        connection.commit()
    except BaseException:
        connection.rollback()
        raise


def _use_wal(connection: sqlite3.Connection) -> None:
    # When two processes switch to WAL together, SQLite refuses one without waiting for the busy timeout.
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            if connection.execute("PRAGMA page_count").fetchone()[0] == 0:
                # Auto-vacuum lets the file shrink after deletions, and can only be chosen for a new file.
                connection.execute("PRAGMA auto_vacuum = FULL")
            connection.execute("PRAGMA journal_mode = WAL").fetchone()
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
