"""Finds the notes that answer a question by their words, and with an embedding model by their meaning."""

import json
import math
import sqlite3
from functools import cached_property

from handyman.features.memory import full_text, projects, rows
from handyman.features.memory.full_text import Scores
from handyman.features.memory.model import Found, Note
from handyman.features.memory.projects import Projects, Scope
from handyman.features.memory.semantic import Semantic
from handyman.features.memory.store import Store
from handyman.services import Services
from handyman.text import terms

_NEIGHBOURS = (-2, -1, 1, 2)
_NEIGHBOUR_SHARE = 0.25
_SITTING_SECONDS = 1800


class Recall:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._store = services.use(Store)
        self._projects = services.use(Projects)

    @cached_property
    def _semantic(self) -> Semantic | None:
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
