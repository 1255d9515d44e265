"""Finds the notes that answer a question by their words, and with an embedding model by their meaning."""

import json
import logging
import math
import sqlite3
import threading
from functools import cached_property
from queue import SimpleQueue
from typing import TYPE_CHECKING

from handyman.features.memory import full_text, projects, rows
from handyman.features.memory.full_text import Scores
from handyman.features.memory.model import Found, Note
from handyman.features.memory.projects import Projects, Scope
from handyman.features.memory.store import Store
from handyman.runtime.threads import in_thread
from handyman.services import Services
from handyman.text import terms

if TYPE_CHECKING:
    from handyman.features.memory.vectors import NoteVectors

log = logging.getLogger(__name__)

_NEIGHBOURS = (-2, -1, 1, 2)
_NEIGHBOUR_SHARE = 0.25
_SITTING_SECONDS = 1800
_TIMEOUT_SECONDS = 60
_CANDIDATES = 100
_UNRELATED = 0.2
"""Below this cosine, a note with none of the query's words is not a match, even if it is the nearest."""
_UNDER_WAY = "Embedding is still under way, so some notes were searched by words only."
_WORDS_ONLY = "Searched by words only: MCP_EMBED_MODEL {}. The server's log has more."


class Recall:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._store = services.use(Store)
        self._projects = services.use(Projects)

    @cached_property
    def _semantic(self) -> "Semantic | None":
        return self._services.use(Semantic) if self._services.settings.embed_model else None

    def catch_up(self) -> None:
        """Start embedding the new notes, so that the next search need not wait."""
        if self._semantic:
            self._semantic.wake()

    def search(self, query: str, project: str = "", limit: int = 10) -> Found[Note]:
        semantic = self._semantic
        notice = semantic.wait() if semantic else ""
        with self._store.read() as db:
            scope = self._projects.scope(db, project)
            scores = full_text.rank(db, "notes", scope.id, query, limit) or _literal(db, scope, query, limit)
            if semantic:
                scores = semantic.blend(scores, scope.id, query, limit)
            ids = full_text.best(_in_context(db, scores, limit), limit)
            notes = rows.notes(db, rows.BY_IDS, [json.dumps(ids)])
            found = [notes[number] for number in ids if number in notes]
            elsewhere = () if found else projects.hits_elsewhere(db, "notes", query)
        return Found(scope.name, found, len(found), elsewhere, notice)


def _in_context(db: sqlite3.Connection, scores: Scores, limit: int) -> Scores:
    """Give each match a share of the score of a good match that was written just before or after it.

    Notes from one sitting tend to share a subject, which only some of them name. This never adds a note,
    and never displaces the best.
    """
    leaders = full_text.best(scores, limit)
    pairs = [(n, n + step) for n in leaders for step in _NEIGHBOURS if n + step in scores]
    if not pairs:
        return scores
    ids = json.dumps([number for pair in pairs for number in pair])
    found = rows.select(db, "notes", "e.id, p.id, strftime('%s', updated_at) + 0", rows.BY_IDS, [ids])
    written = {number: (project, time or 0) for number, project, time in found}
    raised = dict(scores)
    for leader, neighbour in pairs:
        one, other = written.get(leader), written.get(neighbour)
        if one and other and one[0] == other[0] and abs(one[1] - other[1]) <= _SITTING_SECONDS:
            raised[neighbour] = max(raised[neighbour], scores[neighbour] + _NEIGHBOUR_SHARE * scores[leader])
    return raised | {leaders[0]: math.inf}


def _literal(db: sqlite3.Connection, scope: Scope, query: str, limit: int) -> Scores:
    """Search by substring if the query has no word to look up, as `=>` has none."""
    if terms.asked(query):
        return {}
    holding = f"{scope.condition} AND (instr(content, ?1) OR instr(key, ?1)) {rows.NEWEST} LIMIT ?2"
    return {row[0]: 1.0 for row in rows.select(db, "notes", "e.id", holding, (query.strip(), limit))}


class Semantic:
    """Search by meaning, for MCP_EMBED_MODEL. One thread loads the model and keeps up with the notes."""

    def __init__(self, services: Services) -> None:
        self._settings = services.settings
        self._store = services.use(Store)
        self._vectors: NoteVectors | None = None
        self._problem = ""
        self._stop = threading.Event()
        self._requests: SimpleQueue[threading.Event] = SimpleQueue()
        self._behind = False
        self._thread = threading.Thread(target=self._work, name="handyman-embedding", daemon=True)
        self._thread.start()

    def wake(self) -> threading.Event:
        """Ask the thread to embed the new notes, and return an event that it sets when it has."""
        served = threading.Event()
        self._requests.put(served)
        return served

    def wait(self) -> str:
        """Wait until every note stored so far is embedded. Return a notice on a timeout or a failure."""
        # After one timeout, later searches wait only briefly for the same backlog.
        served = self.wake().wait(1 if self._behind else _TIMEOUT_SECONDS)
        self._behind = not served
        return self._problem if served else _UNDER_WAY

    def blend(self, by_words: Scores, project_id: int | None, query: str, limit: int) -> Scores:
        """Return the sum of each note's BM25 and cosine scores, both scaled so that the best is 1."""
        if self._vectors is None or self._problem:
            return by_words
        candidates = full_text.best(by_words, limit + _CANDIDATES)
        cosines, mean = self._vectors.similarities(query, project_id, candidates, limit + _CANDIDATES)
        scores = {number: by_words[number] / by_words[candidates[0]] for number in candidates}
        # Among a few notes that are all alike, a tiny lead must not be blown up.
        spread = max(max(cosines.values(), default=0) - mean, 0.2)
        for number, cosine in cosines.items():
            if number in scores or cosine >= _UNRELATED:
                scores[number] = scores.get(number, 0) + (cosine - mean) / spread
        return scores

    async def aclose(self) -> None:
        self._stop.set()
        self.wake()
        await in_thread(self._thread.join, 3)
        if self._vectors:
            self._vectors.cache.close()

    def _work(self) -> None:
        self._load()
        while not self._stop.is_set():
            # One update serves all the requests that are waiting.
            requests = [self._requests.get() for _ in range(max(1, self._requests.qsize()))]
            if self._vectors and not self._stop.is_set():
                self._update(self._vectors)
            for served in requests:
                served.set()

    def _load(self) -> None:
        model = self._settings.embed_model or ""
        try:
            # ONNX Runtime is slow to import, and comes only with the extra `semantic`.
            from handyman.features.memory.vectors import NoteVectors

            self._vectors = NoteVectors(self._store, model, self._settings.state_dir / "vectors")
        except ImportError as error:
            log.warning("MCP_EMBED_MODEL needs the extra `semantic` (handyman-mcp[semantic]): %s", error)
            self._problem = _WORDS_ONLY.format("needs the extra `semantic` installed")
        except Exception as error:  # The three libraries' errors have no common base.
            log.warning("MCP_EMBED_MODEL: %s did not load, so recall is by words only: %s", model, error)
            self._problem = _WORDS_ONLY.format("did not load")

    def _update(self, vectors: "NoteVectors") -> None:
        try:
            vectors.update(self._stop)
            self._problem = ""
        except Exception as error:
            if not self._problem:
                log.warning("Notes were not embedded: %s", error)
            self._problem = _WORDS_ONLY.format("could not embed the notes")
