"""Picks the part of a long text that a query is about."""

from handyman.text import bm25, terms
from handyman.text.paging import pieces


def passage(text: str, query: str, size: int) -> str:
    """Return at most `size` characters around the best match, with `…` where the text goes on."""
    if len(text) <= size:
        return text
    spans = list(pieces(text, size // 3))
    scores = _scores([text[start:end] for start, end in spans], query)
    # Three pieces are shown, and a match counts most in the middle one.
    middle = max(
        sorted(scores),
        key=lambda at: scores.get(at - 1, 0) + 2 * scores[at] + scores.get(at + 1, 0),
        default=0,
    )
    first = max(0, min(middle - 1, len(spans) - 3))
    start, end = spans[first][0], spans[first + 2][1]
    return ("…" if start > 0 else "") + text[start:end].strip() + ("…" if end < len(text) else "")


def _scores(texts: list[str], query: str) -> dict[int, float]:
    """Score the texts that match in any way by which a search finds a note: by word, prefix or symbol."""
    words = {part: 1.0 for word in terms.asked(query) for part in (word.text, *word.parts)}
    prefixes = {f"{word[: max(4, len(word) - 3)]}*": 0.5 for word in words if word.isalpha()}
    ranked = bm25.rank(([text] for text in texts), [1.0], words | prefixes)
    return ranked or {at: 1.0 for at, text in enumerate(texts) if query.strip() in text}
