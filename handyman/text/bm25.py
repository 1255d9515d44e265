"""Ranks texts by a query with BM25, in an FTS5 table that lives in memory for one call."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing

from handyman.text import terms

Document = Sequence[str]
"""The text of each column."""
Query = Mapping[str, float]
"""The weight of each phrase. A phrase is words from `terms`, and one that ends in `*` is a prefix."""


def rank(documents: Iterable[Document], columns: Sequence[float], query: Query) -> dict[int, float]:
    """Return the score of each matching document by its position, best first. Ties keep their order.

    `columns` holds the weight of each column.
    """
    if not query:
        return {}
    names = ", ".join(f"c{number}" for number in range(len(columns)))
    marks = ", ".join("?" * len(columns))
    scores: defaultdict[int, float] = defaultdict(float)
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f"CREATE VIRTUAL TABLE texts USING fts5({names}, {terms.TOKENIZER})")
        rows = ([terms.indexed(text) for text in document] for document in documents)
        db.executemany(f"INSERT INTO texts VALUES ({marks})", rows)
        # FTS5 cannot weigh a phrase, but BM25 is a sum over phrases, so each is scored alone.
        select = f"SELECT rowid - 1, -bm25(texts, {marks}) FROM texts(?)"
        for phrase, weight in query.items():
            for position, score in db.execute(select, (*columns, _quoted(phrase))):
                scores[position] += weight * score
    return dict(sorted(scores.items(), key=lambda item: (-item[1], item[0])))


def _quoted(phrase: str) -> str:
    """Quote the words, so that FTS5 reads them as text and never as its syntax."""
    return f'"{phrase[:-1]}"*' if phrase.endswith("*") else f'"{phrase}"'
