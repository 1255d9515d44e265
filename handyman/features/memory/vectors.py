"""The notes' embeddings, held in memory for searching and cached in the state folder.

The cache is one file for each model, keyed by the digest of the text, and can always be rebuilt.
"""

import hashlib
import json
import logging
import re
import threading
import time
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from handyman.features.memory.embedder import Embedder, Vectors
from handyman.features.memory.full_text import Scores
from handyman.features.memory.store import Store
from handyman.runtime.database import Database
from handyman.text.paging import pieces

log = logging.getLogger(__name__)

_PIECE_CHARS = 800
_PIECES = 64
_BATCH = 32
_REPORT_SECONDS = 5


@dataclass(frozen=True)
class _Table:
    """A row for each piece of each note. A search keeps using its table while an update makes the next."""

    owners: NDArray[np.int64]
    """Each row's note id and project id."""
    vectors: Vectors
    used: int = 0
    """How many rows are filled. The rest are room to grow, so that an append seldom copies the table."""


class NoteVectors:
    def __init__(self, store: Store, model: str, folder: Path) -> None:
        self._store = store
        self._embedder = Embedder(model)
        schema = ["CREATE TABLE vectors (digest TEXT PRIMARY KEY, data BLOB NOT NULL)"]
        self.cache = Database(folder / f"{self._embedder.fingerprint}.db", [schema])
        self._table = self._empty()
        self._generation = ("", 0)
        self._last_id = 0

    def similarities(
        self, query: str, project_id: int | None, also: list[int], limit: int
    ) -> tuple[Scores, float]:
        """Return the cosines of the nearest notes and of those in `also`, and the mean over all notes.

        A note's cosine is that of its best piece.
        """
        table = self._table
        owners = table.owners[: table.used]
        cosines = table.vectors[: table.used] @ self._embedder.embed([query[:2000]])[0]
        if project_id is not None:
            own = owners[:, 1] == project_id
            owners, cosines = owners[own], cosines[own]
        order = np.argsort(-cosines)
        ids, first = np.unique(owners[order, 0], return_index=True)
        best = cosines[order][first]
        kept = np.isin(ids, also)
        kept[np.argsort(-best)[:limit]] = True
        mean = float(best.mean()) if len(best) else 0.0
        return dict(zip(ids[kept].tolist(), best[kept].tolist(), strict=True)), mean

    def update(self, stop: threading.Event) -> None:
        """Embed every note that is stored by now. Only one thread may call this at a time."""
        total = self._forget_deleted()
        from_scratch, seen = self._last_id == 0, set[str]()
        done = made = 0
        reported = -float(_REPORT_SECONDS)
        while done < total and not stop.is_set():
            with self._store.read() as db:
                query = "SELECT id, project_id, key, content FROM notes WHERE id > ? ORDER BY id LIMIT ?"
                batch = db.execute(query, (self._last_id, _BATCH)).fetchall()
            if not batch:
                break
            found, new = self._vectors([_texts(row[2], row[3]) for row in batch], seen)
            self._append([(row[0], row[1]) for row in batch], found)
            self._last_id, done, made = batch[-1][0], done + len(batch), made + new
            due = done >= total or time.monotonic() - reported > _REPORT_SECONDS
            if from_scratch and made and due:
                log.info("Embedding notes: %d of %d.", min(done, total), total)
                reported = time.monotonic()
        if from_scratch and total and not stop.is_set():
            with self.cache.write() as db:
                unused = "digest NOT IN (SELECT value FROM json_each(?))"
                db.execute(f"DELETE FROM vectors WHERE {unused}", (json.dumps(list(seen)),))

    def _forget_deleted(self) -> int:
        """Drop the rows of deleted notes, and return how many notes are new."""
        with self._store.read() as db:
            token, deletions = db.execute("SELECT token, deletions FROM generation").fetchone()
            highest = db.execute("SELECT total(seq) FROM sqlite_sequence WHERE name = 'notes'").fetchone()[0]
            if token != self._generation[0] or highest < self._last_id:
                self._table, self._last_id = self._empty(), 0
            elif deletions != self._generation[1]:
                table = self._table
                alive = json.loads(db.execute("SELECT json_group_array(id) FROM notes").fetchone()[0])
                kept = np.flatnonzero(np.isin(table.owners[: table.used, 0], alive))
                self._table = _Table(table.owners[kept], table.vectors[kept], len(kept))
            self._generation = token, deletions
            return int(db.execute("SELECT count(*) FROM notes WHERE id > ?", (self._last_id,)).fetchone()[0])

    def _vectors(self, notes: list[list[str]], seen: set[str]) -> tuple[list[Vectors], int]:
        """Return the vectors of each note's pieces, and how many notes were not in the cache."""
        digests = [hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:32] for texts in notes]
        seen.update(digests)
        with self.cache.read() as db:
            query = "SELECT digest, data FROM vectors WHERE digest IN (SELECT value FROM json_each(?))"
            known = dict(db.execute(query, (json.dumps(digests),)).fetchall())
        missing = {digest: texts for digest, texts in zip(digests, notes, strict=True) if digest not in known}
        new = {digest: self._embedder.embed(texts).tobytes() for digest, texts in missing.items()}
        if new:
            with self.cache.write() as db:
                db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", new.items())
        known |= new
        shape = (-1, self._embedder.width)
        return [np.frombuffer(known[digest], np.float32).reshape(shape) for digest in digests], len(new)

    def _append(self, owners: list[tuple[int, int]], vectors: list[Vectors]) -> None:
        table = self._table
        end = table.used + sum(map(len, vectors))
        if end > len(table.owners):
            room = ((0, end + end // 4 - len(table.owners)), (0, 0))
            table = _Table(np.pad(table.owners, room), np.pad(table.vectors, room), table.used)
        table.owners[table.used : end] = np.repeat(owners, list(map(len, vectors)), axis=0)
        table.vectors[table.used : end] = np.concatenate(vectors)
        self._table = replace(table, used=end)

    def _empty(self) -> _Table:
        return _Table(np.zeros((0, 2), np.int64), np.zeros((0, self._embedder.width), np.float32))


def _texts(key: str, content: str) -> list[str]:
    """Split a note into pieces to embed, each headed by the key's words. Its digits would only add noise."""
    title = " ".join(re.findall(r"[^\W\d_]{2,}", key))
    spans = islice(pieces(content, _PIECE_CHARS), _PIECES)
    heading = f"{title}: " if title else ""
    return [heading + content[start:end] for start, end in spans] or [key]
