"""The journal's database: edits, their changes, and the content that each change replaced."""

import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from handyman import limits
from handyman.runtime.database import Database, Migration, StoreError
from handyman.text.wording import shorten
from handyman.workspace.journal.changes import State

MIGRATIONS: list[Migration] = [
    (
        # With AUTOINCREMENT, an id that a model remembers never comes to mean another edit.
        """CREATE TABLE edits (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            time REAL NOT NULL,
            subject TEXT NOT NULL,
            tool TEXT NOT NULL,
            summary TEXT NOT NULL,
            saved INTEGER NOT NULL DEFAULT 0,
            undoes INTEGER,
            undone INTEGER NOT NULL DEFAULT 0
        )""",
        "CREATE INDEX edits_by_time ON edits (time)",
        # A target is a BLOB because a file's name need not be UTF-8.
        """CREATE TABLE changes (
            edit_id INTEGER NOT NULL REFERENCES edits ON DELETE CASCADE,
            position INTEGER NOT NULL,
            target BLOB NOT NULL,
            before TEXT,
            after TEXT,
            PRIMARY KEY (edit_id, position)
        ) WITHOUT ROWID""",
        # Content is stored once, so that appends to a large file cost little more than one copy of it.
        """CREATE TABLE pieces (
            id INTEGER PRIMARY KEY,
            digest BLOB NOT NULL UNIQUE,
            size INTEGER NOT NULL,
            data BLOB NOT NULL
        )""",
        """CREATE TABLE chunks (
            id INTEGER PRIMARY KEY,
            edit_id INTEGER NOT NULL REFERENCES edits ON DELETE CASCADE,
            position INTEGER NOT NULL,
            piece_id INTEGER NOT NULL REFERENCES pieces
        )""",
        "CREATE INDEX chunks_by_change ON chunks (edit_id, position)",
        "CREATE INDEX chunks_by_piece ON chunks (piece_id)",
        """CREATE TRIGGER chunk_goes AFTER DELETE ON chunks
            WHEN NOT EXISTS (SELECT 1 FROM chunks WHERE piece_id = old.piece_id)
            BEGIN DELETE FROM pieces WHERE id = old.piece_id; END""",
        # Adding up every piece's size at each write would slow down as the journal grows.
        "CREATE TABLE total (size INTEGER NOT NULL)",
        "INSERT INTO total VALUES (0)",
        "CREATE TRIGGER piece_in AFTER INSERT ON pieces BEGIN UPDATE total SET size = size + new.size; END",
        "CREATE TRIGGER piece_out AFTER DELETE ON pieces BEGIN UPDATE total SET size = size - old.size; END",
    ),
]

# A large removal is saved in several transactions, so that other edits get a turn.
_BATCH_BYTES = 8 * limits.MIB
_PIECE_BYTES = 64 * 1024


@dataclass(frozen=True)
class Edit:
    id: int
    time: float
    subject: str
    tool: str
    summary: str
    undoes: int | None
    undone: bool

    @property
    def label(self) -> str:
        return f"edit {self.id} ({self.tool} {shorten(self.summary, 200)})"


@dataclass(frozen=True)
class Record:
    """One change of an edit."""

    target: str
    before: State | None
    after: State | None


class Draft:
    """An edit that is being saved. Nothing sees it until `finish`."""

    def __init__(self, database: Database, subject: str, tool: str, summary: str, undoes: int | None) -> None:
        self._database = database
        self._header = (subject, tool, summary, undoes)
        self._chunks: list[tuple[int, bytes, bytes]] = []
        self._flushed = 0
        self.id = 0
        self.size = 0

    def keep(self, position: int, data: bytes) -> None:
        for start in range(0, len(data), _PIECE_BYTES):
            piece = data[start : start + _PIECE_BYTES]
            self._chunks.append((position, hashlib.sha256(piece).digest(), piece))
        self.size += len(data)
        if self.size - self._flushed >= _BATCH_BYTES:
            with self._database.write() as db:
                edit_id = self._flush(db)
            self.id = edit_id

    def finish(self, records: Iterable[Record], *, synced: bool = True) -> None:
        with self._database.write(synced=synced) as db:
            edit_id = self._flush(db)
            rows = (
                (edit_id, position, os.fsencode(record.target), _dump(record.before), _dump(record.after))
                for position, record in enumerate(records)
            )
            db.executemany("INSERT INTO changes VALUES (?, ?, ?, ?, ?)", rows)
            db.execute("UPDATE edits SET saved = 1 WHERE id = ?", (edit_id,))
        # The id is kept only after the commit, because after a rollback it goes to another edit.
        self.id = edit_id

    def discard(self) -> None:
        """Delete what was saved, if that can be done. The caller has another error to report."""
        if self.id:
            with suppress(StoreError), self._database.write() as db:
                db.execute("DELETE FROM edits WHERE id = ?", (self.id,))

    def _flush(self, db: sqlite3.Connection) -> int:
        insert = "INSERT INTO edits (time, subject, tool, summary, undoes) VALUES (?, ?, ?, ?, ?)"
        edit_id = self.id or db.execute(insert, (time.time(), *self._header)).lastrowid or 0
        for position, digest, piece in self._chunks:
            known = db.execute("SELECT id FROM pieces WHERE digest = ?", (digest,)).fetchone()
            add = "INSERT INTO pieces (digest, size, data) VALUES (?, ?, ?)"
            piece_id = known[0] if known else db.execute(add, (digest, len(piece), piece)).lastrowid
            db.execute("INSERT INTO chunks VALUES (NULL, ?, ?, ?)", (edit_id, position, piece_id))
        self._chunks, self._flushed = [], self.size
        return edit_id


class Records:
    def __init__(self, path: Path) -> None:
        self.database = Database(path, MIGRATIONS)

    def get(self, edit_id: int) -> Edit | None:
        return next(iter(self._edits("id = ?", [edit_id], 1)), None)

    def next_to_undo(self, limit: int) -> list[Edit]:
        """Return the edits that still stand and are not themselves undos, newest first."""
        return self._edits("NOT undone AND undoes IS NULL", [], limit)

    def newest(self, limit: int, subject: str = "", target: str = "") -> list[Edit]:
        """Return the newest edits. With a `target`, return only those of it or of something below it."""
        if not target:
            return self._edits("1", [], limit)
        # "0" is the character after "/".
        within = "target = ? OR (target > ? AND target < ?)"
        names = [os.fsencode(target + end) for end in ("", "/", "0")]
        touched = f"EXISTS (SELECT 1 FROM changes WHERE edit_id = id AND ({within}))"
        return self._edits(f"subject = ? AND {touched}", [subject, *names], limit)

    def changes(self, edit_id: int) -> list[Record]:
        with self.database.read() as db:
            query = "SELECT target, before, after FROM changes WHERE edit_id = ? ORDER BY position"
            rows = db.execute(query, (edit_id,))
            return [
                Record(os.fsdecode(target), _load(before), _load(after)) for target, before, after in rows
            ]

    def content(self, edit_id: int, position: int) -> Iterator[bytes]:
        """Yield the content that a change replaced."""
        with self.database.read() as db:
            query = """SELECT data FROM chunks JOIN pieces ON pieces.id = piece_id
                WHERE edit_id = ? AND position = ? ORDER BY chunks.id"""
            for (data,) in db.execute(query, (edit_id, position)):
                yield data

    def mark_undone(self, edit_id: int) -> None:
        """Mark an edit as undone. If it is an undo, its edit stands again, and so on down the chain."""
        with self.database.write() as db:
            undone = True
            while row := db.execute("SELECT undoes FROM edits WHERE id = ?", (edit_id,)).fetchone():
                db.execute("UPDATE edits SET undone = ? WHERE id = ?", (undone, edit_id))
                edit_id, undone = row["undoes"], not undone

    def prune(self) -> None:
        """Delete the edits that are too old, and then the oldest until the journal fits its limit."""
        oldest_kept = time.time() - limits.JOURNAL_DAYS * 86400
        with self.database.read() as db:
            over = db.execute("SELECT size > ? FROM total", (limits.JOURNAL_BYTES,)).fetchone()[0]
            old = db.execute("SELECT 1 FROM edits WHERE time < ? LIMIT 1", (oldest_kept,)).fetchone()
        if over or old:
            with self.database.write() as db:
                db.execute("DELETE FROM edits WHERE time < ?", (oldest_kept,))
                # An edit that is still being saved may be another process's, and has a day to finish.
                db.execute("DELETE FROM edits WHERE NOT saved AND time < ?", (time.time() - 86400,))
                oldest = """DELETE FROM edits WHERE (SELECT size FROM total) > ?
                    AND id = (SELECT min(id) FROM edits WHERE saved)
                    AND id < (SELECT max(id) FROM edits e
                        WHERE saved AND EXISTS (SELECT 1 FROM chunks WHERE edit_id = e.id))"""
                while db.execute(oldest, (limits.JOURNAL_BYTES,)).rowcount:
                    pass

    def _edits(self, condition: str, values: Iterable[object], limit: int) -> list[Edit]:
        if not self.database.path.exists():
            return []
        columns = "id, time, subject, tool, summary, undoes, undone"
        with self.database.read() as db:
            query = f"SELECT {columns} FROM edits WHERE saved AND {condition} ORDER BY id DESC LIMIT ?"
            return [Edit(*row) for row in db.execute(query, (*values, limit))]


def _dump(state: State | None) -> str | None:
    return None if state is None else json.dumps(vars(state))


def _load(text: str | None) -> State | None:
    return None if text is None else State(**json.loads(text))
