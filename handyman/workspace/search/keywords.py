"""The words of a query, and which of them a line or a path has."""

import re
from functools import lru_cache

from handyman.text import terms
from handyman.text.english import STOP_WORDS
from handyman.workspace.search.globs import composed
from handyman.workspace.search.ripgrep import escape

_MOST_WORDS = 10
# Unlike Porter's, these stems are the start of every form of their word, so ripgrep can look for them.
_ENDING = re.compile(r"(?<=...)(?:(?:at)?(?:[iy]?(?:e[sd]?|ings?)|ions?)|ys?|(?<![su])s)$")
_DOUBLED = re.compile(r"(?<=..([a-z]))\1$")


class Keywords:
    def __init__(self, query: str) -> None:
        asked = [word for word in terms.words(query) if word.text not in STOP_WORDS][:_MOST_WORDS]
        parts = {_stem(w.text): [_stem(p) for p in w.parts or [w.text] if p not in STOP_WORDS] for w in asked}
        self.stems = list(dict.fromkeys(stem for stems in parts.values() for stem in stems))[:_MOST_WORDS]
        # A name that is written in one piece, such as `wifi` for `Wi-Fi`, has all of its parts.
        self._meanings = parts | {stem: [stem] for stem in self.stems}
        probes = ["[-_]?".join(map(escape, stem)) for stem in self.stems]
        # A stem has lost its accents and its irregular form, so such a word is also sought as it was written.
        written = [word for word in re.findall(r"\w+", composed(query).lower()) if word not in STOP_WORDS]
        probes += [word for word in written if not any(stem in word for stem in self.stems)]
        self.probes = list(dict.fromkeys(probes))[: 2 * _MOST_WORDS]
        """Regexes, of which a text that has one of the words matches at least one."""
        self.probe = re.compile("|".join(self.probes) or "(?!)", re.IGNORECASE)

    def within(self, text: str) -> frozenset[str]:
        """Return the stems of the query that a short text has."""
        pieces = (piece for piece in composed(text).split() if self.probe.search(piece))
        return frozenset(
            s for piece in pieces for stem in _stems(piece) for s in self._meanings.get(stem, ())
        )


@lru_cache(maxsize=4096)
def _stems(text: str) -> frozenset[str]:
    return frozenset(_stem(term) for term in terms.indexed(text).split() if term not in STOP_WORDS)


def _stem(word: str) -> str:
    return _DOUBLED.sub("", _ENDING.sub("", word))
