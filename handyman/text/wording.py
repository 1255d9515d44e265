"""Small pieces of the answers that a model reads."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from handyman.text.clip import fitting


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def size(byte_count: int) -> str:
    amount = float(byte_count)
    for unit in ("KiB", "MiB", "GiB"):
        amount /= 1024
        if byte_count >= 1024 and (amount < 1024 or unit == "GiB"):
            return f"{amount:.1f}".removesuffix(".0") + f" {unit}"
    return count(byte_count, "byte")


def shorten(text: str, limit: int = 80) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def joined(names: Sequence[str], limit: int = 400) -> str:
    """Join as many names as fit in `limit` characters, and count the rest."""
    shown = fitting((f"{shorten(name, limit - 2)}," for name in names), limit)
    rest = f" and {len(names) - len(shown)} more" if len(shown) < len(names) else ""
    return " ".join(shown).removesuffix(",") + rest


def nearest(word: str, known: Iterable[str], cutoff: float = 0.5) -> str | None:
    by_lower = {name.lower(): name for name in known}
    matches = get_close_matches(word[:100].lower(), by_lower, 1, cutoff)
    return by_lower[matches[0]] if matches else None


def did_you_mean(word: str, known: Iterable[str], cutoff: float = 0.5) -> str:
    """Return a sentence to append to a refusal, or nothing when no name is near."""
    match = nearest(word, known, cutoff)
    return f" Did you mean '{match}'?" if match else ""
