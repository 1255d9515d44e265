"""The full-text indexes of notes, issues and changes, and BM25 over them.

An entry's rowid holds its project's id in the high bits, so that a project is a range that FTS5 can seek.
FTS5 computes IDF over the whole database, where a word that fills one project can look rare. So each word
is looked up alone, and weighted by its IDF in the project.
"""

import json
import math
import sqlite3
from collections.abc import Iterable, Sequence
from typing import Literal

from handyman.text import terms
from handyman.text.english import STOP_WORDS
from handyman.text.terms import Word

Table = Literal["notes", "issues", "changes"]
Scores = dict[int, float]
"""Each entry's score by its id. Higher is better."""

_SHIFT = 40
_ID = (1 << _SHIFT) - 1
# These are column weights. Raising both makes a word's repeats, and an entry's length, count for less.
_KEY, _BODY = 8.0, 4.0
_PREFIX_WEIGHT = 0.5
_COMMON = 300
"""A word in more entries than this is not scored in each of them, which would take most of the time."""
_CANDIDATES = 100


def put(db: sqlite3.Connection, table: Table, project_id: int, entry_id: int, key: str, body: str) -> None:
    row = (project_id << _SHIFT) + entry_id, terms.indexed(key), terms.indexed(body)
    db.execute(f"INSERT OR REPLACE INTO {table}_index (rowid, key, body) VALUES (?, ?, ?)", row)


def rank(db: sqlite3.Connection, table: Table, project_id: int | None, query: str, wanted: int) -> Scores:
    """Score the best matches, at least `wanted` if there are so many. No `project_id` means all projects."""
    return _Search(db, table, project_id, wanted).run(terms.asked(query))


def best(scores: Scores, limit: int) -> list[int]:
    """Return the ids with the highest scores. On a tie, the newer entry comes first."""
    return sorted(sorted(scores, reverse=True), key=scores.__getitem__, reverse=True)[:limit]


class _Search:
    def __init__(self, db: sqlite3.Connection, table: Table, project_id: int | None, wanted: int) -> None:
        self._db = db
        self._wanted = wanted
        self._index = index = f"{table}_index"
        self._matching = f"FROM {index} WHERE {index} MATCH ?"
        column = "id" if table == "notes" else "project_id"
        count = "total(notes) FROM projects" if table == "notes" else f"count(*) FROM {table}"
        if project_id is not None:
            first = project_id << _SHIFT
            self._matching += f" AND rowid BETWEEN {first} AND {first + _ID}"
            count += f" WHERE {column} = {project_id}"
        self._size: float = db.execute(f"SELECT {count}").fetchone()[0]
        self._scores: Scores = {}
        self._common: dict[str, float] = {}
        self._counts: dict[str, int] = {}
        self._scored: set[str] = set()

    def run(self, words: Sequence[Word]) -> Scores:
        unmatched = [word for word in words if not self._add_word(word)]
        few = len(self._scores) < self._wanted and not self._common
        for word in words:
            if not word.parts and (word in unmatched or (few and word.text.isalpha())):
                self._add_prefix(word.text, shorten=word in unmatched)
        if self._common:
            self._add_common()
        return {rowid & _ID: score for rowid, score in self._scores.items()}

    def _add_word(self, word: Word) -> bool:
        """Score a word, or the parts of an identifier that no entry has. Return whether anything matched."""
        whole = self._add(f'"{word.text}"')
        phrase = len(word.parts) > 1 and self._add(f'"{" ".join(word.parts)}"')
        if whole or phrase:
            return True
        found = [self._add(f'"{part}"') for part in word.parts[:8] if part not in STOP_WORDS]
        return any(found)

    def _add_prefix(self, word: str, *, shorten: bool) -> None:
        """Score longer words with the same start. `shorten` allows for an unknown ending, or a typo there."""
        shortest = max(5, len(word) - 3) if shorten and word.isalpha() else len(word)
        for length in range(len(word), max(3, min(shortest, len(word))) - 1, -1):
            phrase = f'"{word[:length]}"*'
            if self._count(phrase) > self._counts[f'"{word}"']:
                self._add(phrase, _PREFIX_WEIGHT)
                return

    def _count(self, phrase: str) -> int:
        """Count the entries that hold the phrase, but only far enough to tell whether it is common."""
        if phrase not in self._counts:
            capped = f"SELECT count(*) FROM (SELECT 1 {self._matching} LIMIT {_COMMON + 1})"
            self._counts[phrase] = self._db.execute(capped, (phrase,)).fetchone()[0]
        return self._counts[phrase]

    def _add(self, phrase: str, weight: float = 1.0) -> bool:
        """Score the entries that hold the phrase, and return whether there are any."""
        count = self._count(phrase)
        if count > _COMMON:
            self._common[phrase] = weight
        elif count and phrase not in self._scored:
            self._scored.add(phrase)
            # With huge column weights BM25 depends only on FTS5's IDF, so the division cancels that IDF.
            strength = f"bm25({self._index}, {_KEY}, {_BODY}) / bm25({self._index}, 1e12, 1e12)"
            rows = self._db.execute(f"SELECT rowid, {strength} {self._matching}", (phrase,))
            self._credit(rows, weight * self._idf(count))
        return bool(count)

    def _add_common(self) -> None:
        """Score the common words, as present or absent, in the entries that have a chance to come first."""
        self._scores = {
            rowid: self._scores[rowid] for rowid in best(self._scores, self._wanted + _CANDIDATES)
        }
        if len(self._common) > 1:
            self._nominate(" AND ".join(self._common))
        if len(self._scores) < self._wanted:
            self._nominate(" OR ".join(self._common))
        among = "rowid IN (SELECT value FROM json_each(?))"
        query = f"SELECT count(*), json_group_array(rowid) FILTER (WHERE {among}) {self._matching}"
        candidates = json.dumps(list(self._scores))
        for phrase, weight in self._common.items():
            count, holders = self._db.execute(query, (candidates, phrase)).fetchone()
            self._credit(((rowid, 0.75) for rowid in json.loads(holders)), weight * self._idf(count))

    def _nominate(self, expression: str) -> None:
        """Add the best matches as candidates. FTS5's own score gets just enough weight to break ties."""
        score = f"-bm25({self._index}, {_KEY}, {_BODY})"
        query = f"SELECT rowid, {score} AS score {self._matching} ORDER BY score DESC, rowid DESC LIMIT ?"
        self._credit(self._db.execute(query, (expression, self._wanted)), 0.001)

    def _credit(self, strengths: Iterable[tuple[int, float]], weight: float) -> None:
        for rowid, strength in strengths:
            self._scores[rowid] = self._scores.get(rowid, 0.0) + weight * strength

    def _idf(self, count: int) -> float:
        return math.log(1 + (max(self._size - count, 0) + 0.5) / (count + 0.5))
