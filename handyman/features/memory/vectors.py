"""An embedding model, run by ONNX Runtime, and the notes' embeddings. This needs the `semantic` extra.

The embeddings are held in memory for searching, and cached in the state folder. The cache is one file for
each model, keyed by the digest of the text, and can always be rebuilt.
"""

import hashlib
import json
import logging
import os
import re
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from handyman.features.memory.full_text import Scores
from handyman.features.memory.store import Store
from handyman.runtime.database import Database
from handyman.text.paging import pieces

log = logging.getLogger(__name__)

Vectors = NDArray[np.float32]

_WEIGHTS = ("onnx/model.onnx", "model.onnx")
_POOLING = "1_Pooling/config.json"
_TOKENS = 256
_PIECE_CHARS = 800
_PIECES = 64
_BATCH = 32
_REPORT_SECONDS = 5


class Embedder:
    def __init__(self, name: str) -> None:
        """Load the model `name`, which is a folder or a model on Hugging Face."""
        folder = Path(name).expanduser()
        if not folder.is_dir():
            folder = _fetch(name)
        weights = _weights(folder)
        if weights is None:
            raise FileNotFoundError(f"{folder} has no {' or '.join(_WEIGHTS)}")
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.truncation, tokenizer.padding = Truncation(max_length=_TOKENS), None
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        # The user's language model needs the cores more.
        options.intra_op_num_threads = max(1, min(4, len(os.sched_getaffinity(0)) // 2))
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(str(weights), options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        pooling = json.loads((folder / _POOLING).read_bytes()) if (folder / _POOLING).is_file() else {}
        self._first_token = bool(pooling.get("pooling_mode_cls_token"))
        status = weights.stat()
        described = f"{weights.resolve()} {status.st_size} {status.st_mtime_ns} {self._first_token}"
        self.fingerprint = hashlib.sha256(os.fsencode(described)).hexdigest()[:16]
        self.width = len(self._one("width"))

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return a unit vector for each text. On a CPU, one at a time is faster than a padded batch."""
        return np.stack([self._one(text) for text in texts])

    def _one(self, text: str) -> Vectors:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        if output.ndim == 2:
            output = output[0] if self._first_token else output.mean(axis=0)
        return np.asarray(output / (np.linalg.norm(output) or 1), dtype=np.float32)


def _weights(folder: Path) -> Path | None:
    return next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)


def _fetch(name: str) -> Path:
    """Return the model's folder, downloading the model only if it is not in the local cache."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError

    cached = try_to_load_from_cache(name, "tokenizer.json")
    if isinstance(cached, str) and _weights(Path(cached).parent):
        return Path(cached).parent
    folder = Path(hf_hub_download(name, "tokenizer.json")).parent
    for optional in (_POOLING, *_WEIGHTS):
        if _weights(folder) is None:
            with suppress(FileNotFoundError, EntryNotFoundError):
                hf_hub_download(name, optional)
    return folder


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
