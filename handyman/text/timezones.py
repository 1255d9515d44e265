"""Time zones as people name them."""

import re
from datetime import UTC, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from handyman.errors import ToolError
from handyman.text.wording import nearest, shorten

_OFFSET = re.compile(r"(?:utc|gmt)?([+-])([01]?[0-9])(?::?([0-5][0-9]))?")


def find_timezone(name: str) -> tzinfo:
    """Return the zone for a name such as `Europe/Paris` or `paris`, or an offset such as `UTC+5:30`."""
    wanted = name.strip().lower().replace(" ", "_")
    if wanted in ("utc", "z"):
        return UTC
    if offset := _OFFSET.fullmatch(wanted):
        sign, hours, minutes = offset.groups("0")
        return timezone(int(f"{sign}1") * timedelta(hours=int(hours), minutes=int(minutes)))
    if wanted not in _zones():
        guess = _zones().get(nearest(wanted, _zones(), 0.7) or "", "Europe/Paris")
        raise ToolError(
            f"Unknown timezone '{shorten(name)}'. Use a name such as {guess}, or an offset such as +02:00."
        )
    return ZoneInfo(_zones()[wanted])


@cache
def _zones() -> dict[str, str]:
    names = sorted(available_timezones(), reverse=True)
    # Etc/GMT+5 is five hours behind, so its short name would mislead.
    cities = {name.rpartition("/")[2].lower(): name for name in names if not name.startswith("Etc/")}
    return cities | {name.lower(): name for name in names}
