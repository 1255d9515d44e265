"""Parses dates as people type them. An ambiguous date is refused, never guessed."""

import calendar
import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from handyman.errors import ToolError
from handyman.text.wording import shorten

_MONTHS = "january february march april may june july august september october november december"
_DAYS_AGO = {"today": 0, "now": 0, "yesterday": 1, "tomorrow": -1}
_AGO = re.compile(r"([0-9]{1,4}|a|one) (day|week)s? ago")
_TIME = re.compile(
    r"(?:t|,? (?:at )?)[0-9]{1,2}:[0-9]{2}[0-9:.]* ?(?:[ap]m)? ?(?:z|utc|gmt|[+-][0-9:]{2,5})?$"
)
_FILLER = re.compile(
    r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|of|the)\b|(?<=[0-9])(?:st|nd|rd|th)\b"
)


def today() -> date:
    return datetime.now(UTC).date()


def day(parameter: str, text: str) -> str:
    """Parse a single day, and return it in ISO form."""
    first, last = span(parameter, text)
    if first != last:
        raise ToolError(f"'{parameter}': '{shorten(text)}' is more than one day. Write it like {first}.")
    return first


def tidied(text: str) -> str:
    """Return an imported date in ISO form, or as written if unclear: refusing would lose its entry."""
    with suppress(ToolError):
        # "Yesterday" was another day when it was written.
        if re.search("[0-9]{4}", text):
            return day("date", text)
    return text


def span(parameter: str, text: str) -> tuple[str, str]:
    """Parse a day, a month or a year, and return its first and last day."""
    plain = " ".join(unicodedata.normalize("NFKC", text[:100]).lower().split())
    days = _DAYS_AGO.get(plain)
    if ago := _AGO.fullmatch(plain):
        days = (int(ago[1]) if ago[1].isdigit() else 1) * (7 if ago[2] == "week" else 1)
    if days is not None:
        return (str(today() - timedelta(days)),) * 2
    readings = set()
    for numbers in _readings(re.findall(r"[0-9]+|[^\W\d_年月日]+", _FILLER.sub(" ", _TIME.sub("", plain)))):
        with suppress(ValueError, OverflowError):
            readings.add(_days(*numbers))
    if len(readings) > 1:
        options = " or ".join(first for first, _ in sorted(readings))
        raise ToolError(
            f"'{parameter}': '{shorten(text)}' is ambiguous: it could be {options}. Use one of those."
        )
    if not readings:
        raise ToolError(
            f"'{parameter}': '{shorten(text)}' is not a full, real date. "
            f"Write it as year-month-day, like {today()}."
        )
    return readings.pop()


def _readings(words: list[str]) -> list[tuple[int, ...]]:
    """Return each way to read the words as a year, then a month and a day if they are given."""
    if len(words) == 1 and len(words[0]) == 8 and words[0].isdecimal():
        words = [words[0][:4], words[0][4:6], words[0][6:]]
    years = [word for word in words if word.isdecimal() and len(word) == 4]
    small = [int(word) for word in words if word.isdecimal() and len(word) <= 2]
    months = [
        number
        for word in words
        for number, name in enumerate(_MONTHS.split(), 1)
        if len(word) >= 3 and name.startswith(word)
    ]
    if len(years) != 1 or len(months) > 1 or len(words) > 3 or 1 + len(small) + len(months) != len(words):
        return []
    year = int(years[0])
    if months or words[0] == years[0]:
        return [(year, *months, *small)]
    return [(year, *small), (year, *reversed(small))]


def _days(year: int, month: int | None = None, number: int | None = None) -> tuple[str, str]:
    if month is None:
        return str(date(year, 1, 1)), str(date(year, 12, 31))
    if number is None:
        return str(date(year, month, 1)), str(date(year, month, calendar.monthrange(year, month)[1]))
    return (str(date(year, month, number)),) * 2
