"""The part of a long text that a query is about."""

import math

from handyman.text import terms
from handyman.text.english import BASE_FORMS
from handyman.text.paging import pieces


def passage(text: str, query: str, size: int) -> str:
    """At most `size` characters of it, with `…` where it goes on."""
    if len(text) <= size:
        return text
    spans = list(pieces(text, size // 3))
    folded = [terms.unaccented(text[start:end]).casefold() for start, end in spans]
    scores = [0.0] * len(spans)
    for stem in _stems(query):
        holders = [at for at, piece in enumerate(folded) if stem in piece]
        rarity = math.log(1 + len(spans) / len(holders)) if holders else 0.0
        # A word counts most in the piece that will be shown in the middle.
        shares = {near: 0.5 for at in holders for near in (at - 1, at + 1) if 0 <= near < len(spans)}
        for at, share in (shares | dict.fromkeys(holders, 1.0)).items():
            scores[at] += share * rarity
    first = max(0, min(scores.index(max(scores)) - 1, len(spans) - 3))
    start, end = spans[first][0], spans[first + 2][1]
    return "…" * (start > 0) + text[start:end].strip() + "…" * (end < len(text))


def _stems(query: str) -> set[str]:
    """Cutting off an ending is cruder than the index's stemmer, but is enough to choose within a match."""
    telling, stop_words = terms.asked(query)
    words = {part for word in telling or stop_words for part in (word.text, *word.parts)}
    stems = {word[: max(4, len(word) - 3)] if word.isalpha() else word for word in words}
    return stems | {form for form, base in BASE_FORMS.items() if base in words} | {query.strip().casefold()}
