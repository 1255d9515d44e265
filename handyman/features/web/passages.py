"""The parts of a long text that match a query best. It runs in a worker."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing

from handyman.text.paging import pieces
from handyman.text.terms import TOKENIZER, asked, indexed
from handyman.text.wording import shorten

_PASSAGE_CHARS = 700
_MOST = 8
_BOUNDARY = re.compile(r"^ *(`{3,})|^#{1,6} +(.+)|^\[(Page \d+)\]$|\n(?=\n)", re.MULTILINE)
_LINK_TARGET = re.compile(r"\]\([^()\s]*\)")


def best_passages(text: str, query: str, start: int, room: int) -> list[str]:
    """Within `room` characters and in the text's order, each under a line that gives its offset."""
    passages = [p for p in _split(text, min(_PASSAGE_CHARS, max(50, room - 100))) if p[1] > start]
    ranked = _rank([(heading, text[begin:end]) for begin, end, heading in passages], query)
    chosen: dict[int, str] = {}
    for index in ranked:
        begin, end, heading = passages[index]
        body = text[begin:end].strip("\n")
        under = f", under: {shorten(heading, 60)}" if heading and not body.startswith("#") else ""
        block = f"[start={begin}{under}]\n{body}"
        if chosen and len(block) + 2 > room:
            continue
        chosen[begin] = block
        room -= len(block) + 2
    return [chosen[begin] for begin in sorted(chosen)]


def _paragraphs(text: str) -> Iterator[tuple[int, int, str]]:
    """Start, end and heading of each. A block of code is one paragraph."""
    begin, heading, fence = 0, "", ""
    for mark in _BOUNDARY.finditer(text):
        if mark[1]:
            fence = "" if fence and len(mark[1]) >= len(fence) else fence or mark[1]
        elif not fence:
            yield begin, mark.start(), heading
            begin, heading = mark.start(), _LINK_TARGET.sub("]", mark[2] or mark[3] or heading)
    yield begin, len(text), heading


def _split(text: str, limit: int) -> list[tuple[int, int, str]]:
    """Short paragraphs of one section are joined, and long ones are cut."""
    passages: list[tuple[int, int, str]] = []
    for paragraph_start, end, heading in _paragraphs(text):
        begin = paragraph_start
        if passages and passages[-1][2] == heading:
            held = passages[-1][1] - passages[-1][0]
            if end - passages[-1][0] <= limit or held < limit // 5:
                begin = passages.pop()[0]
        passages += [(begin + first, begin + last, heading) for first, last in pieces(text[begin:end], limit)]
    return passages


def _searchable(text: str) -> str:
    return indexed(_LINK_TARGET.sub("]", text))


def _rank(passages: list[tuple[str, str]], query: str) -> list[int]:
    telling, stop_words = asked(query)
    words = [text for word in telling or stop_words for text in (word.text, " ".join(word.parts)) if text]
    # Quoted, each word is text to FTS5 and never its syntax.
    terms = " OR ".join(f'"{word}"' for word in words) or '""'
    with closing(sqlite3.connect(":memory:")) as index:
        index.execute(f"CREATE VIRTUAL TABLE p USING fts5(heading, body, {TOKENIZER})")
        index.executemany("INSERT INTO p VALUES (?, ?)", ([*map(_searchable, p)] for p in passages))
        rows = index.execute(
            "SELECT rowid - 1, -bm25(p, 2, 1) FROM p(?) ORDER BY 2 DESC, 1 LIMIT ?", (terms, _MOST)
        ).fetchall()
    # A weak match would only cost tokens.
    ranked = [row for row, score in rows if score >= 0.3 * rows[0][1]]
    # Signs such as "=>", and parts of words, are not in the index.
    literal = (row for row, (_, body) in enumerate(passages) if query.strip().lower() in body.lower())
    return ranked or list(literal)[:_MOST]
