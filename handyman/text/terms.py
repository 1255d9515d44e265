"""Turns text into the words that are indexed and searched for. FTS5 then stems them.

Invariant: a word holds no quote and no blank, so it can be put into a MATCH as a string. A change to the
words of stored text needs a migration that indexes everything again.
"""

import re
import unicodedata
from typing import NamedTuple

from handyman.text.english import BASE_FORMS, STOP_WORDS

TOKENIZER = "tokenize = \"porter ascii tokenchars '.+#'\""
"""The option with which an FTS5 table keeps these words whole."""

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
UNSPACED += "\U00020000-\U0003ffff"
"""Scripts that do not put a blank after each word, as the inside of a character class."""

_QUERY_CHARS = 2000
_QUERY_WORDS = 48
# By the time that these run, every character beyond ASCII is part of a word.
_LETTERS = r"[^\x00-/:-@\[-`{-\x7f]+"
_WORD = re.compile(rf"{_LETTERS}(?:(?:[-./:']|_+){_LETTERS})*(?:(?:\+\+|#)(?!\w))?")
_PUNCTUATION = re.compile(r"[-./:_+#']+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
# Any other apostrophe, as in l'eau, stands between two words.
_CONTRACTION = re.compile(r"'(?:s|d|ll)$|'(?=(?:t|m|re|ve)$)", re.IGNORECASE)
_VERSION = re.compile(r"v?(?<![0-9])([0-9]+(?:\.[0-9]+)+)")
_RUN = re.compile(f"[{UNSPACED}]+")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\ufe00-\ufe0f\u00ad]")
_PLAIN = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "’": "'"}
_PLAIN |= {"\u2010": "-", "\u2011": "-"}


class _Characters(dict[int, str]):
    """A table for `str.translate` that fills itself."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        kind = unicodedata.category(character)
        if code < 128 or kind[0] in "LMN" or character in _PLAIN:
            plain = _PLAIN.get(character.lower(), character)
        else:
            # An emoji or a currency sign is a word of its own.
            plain = f" {character} " if kind in ("So", "Sc") else " "
        if code < 0x20000:
            self[code] = plain
        return plain


_CHARACTERS = _Characters()


class Word(NamedTuple):
    text: str
    parts: tuple[str, ...] = ()
    """Of an identifier: `parse` and `config` for `parseConfig`, whose text is `parseconfig`."""
    inner: tuple[str, ...] = ()
    """Words that lie between the parts and the whole: `sqlite` in `SQLite-backed`, `1.2` in `v1.2-beta`."""


def is_search(query: str) -> bool:
    """Otherwise it asks for everything."""
    return query.strip() not in ("", "*")


def unaccented(text: str) -> str:
    if text.isascii():
        return text
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).translate(_CHARACTERS)


def indexed(text: str) -> str:
    """An identifier's parts stay side by side, so that they match as a phrase."""
    written = _split(text)
    terms = {spelling: _terms(spelling) for spelling in set(written)}
    return " ".join(map(terms.__getitem__, written))


def asked(query: str) -> tuple[list[Word], list[Word]]:
    """The words of a query that carry meaning, and its stop words."""
    words = dict.fromkeys(map(_word, _split(query[:_QUERY_CHARS])))
    telling = [word for word in words if word.text not in STOP_WORDS]
    return telling[:_QUERY_WORDS], [word for word in words if word.text in STOP_WORDS][:_QUERY_WORDS]


def _split(text: str) -> list[str]:
    text = unaccented(text)
    if not text.isascii():
        text = _RUN.sub(_pairs, text)
    return _WORD.findall(text)


def _terms(written: str) -> str:
    if _is_plain(written):
        return _base(written)
    word = _word(written)
    return " ".join((*word.parts, word.text, *word.inner))


def _word(written: str) -> Word:
    return Word(_base(written)) if _is_plain(written) else _compound(_CONTRACTION.sub("", written))


def _is_plain(written: str) -> bool:
    return written.isalpha() and written[1:].islower()


def _pairs(run: re.Match[str]) -> str:
    """Without a dictionary, each character and each pair of neighbours stands for a word."""
    text = run[0]
    return f" {' '.join([*(text[at : at + 2] for at in range(len(text) - 1)), *text])} "


def _compound(written: str) -> Word:
    if version := _VERSION.fullmatch(written.lower()):
        return Word(version[1], tuple(version[1].split(".")))
    segments = [segment for segment in _PUNCTUATION.split(written) if segment]
    parts = [part.casefold() for segment in segments for part in _HUMP.split(segment)]
    if written.endswith(("+", "#")):
        return Word(written.casefold(), tuple(parts))
    if len(parts) == 1:
        return Word(_base(written))
    # 1-2 is not 12.
    joint = "." if all(part.isdigit() for part in parts[-2:]) else ""
    inner = [s.casefold() for s in segments if len(segments) > 1 and _HUMP.search(s)]
    return Word(joint.join(parts), tuple(map(_base, parts)), (*inner, *_VERSION.findall(written)))


def _base(written: str) -> str:
    word = written.casefold()
    return BASE_FORMS.get(word, word)
