"""Cuts a text into parts that, joined, are the text again."""


def first_part(text: str, limit: int) -> str:
    """At most `limit` characters, ending at the largest break that is not too early."""
    if len(text) <= limit:
        return text
    for mark in ("\n\n", "\n", ". ", "。", " ", ","):
        end = text.rfind(mark, limit * 2 // 3, limit)
        if end >= 0:
            return text[: end + len(mark)]
    return text[:limit]
