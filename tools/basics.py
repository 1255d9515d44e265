"""Tools that tell the date, add two numbers, and show that the server is running."""

import math
import time
from datetime import datetime
from decimal import MAX_PREC, Decimal, localcontext

from handyman import __version__
from handyman.errors import ToolError
from handyman.services import Context
from handyman.text.timezones import find_timezone


def today(timezone: str = "UTC") -> str:
    zone = find_timezone(timezone)
    now = datetime.now(zone)
    offset = now.isoformat()[-6:]
    return f"{now:%A %Y-%m-%d %H:%M:%S} {zone}" + ("" if str(zone).startswith("UTC") else f" (UTC{offset})")


async def add(a: float, b: float) -> str:
    if isinstance(a, int) and isinstance(b, int) and max(abs(a), abs(b)) < 1e300:
        return str(a + b)
    # The sum is taken in decimal, so that 0.1 and 0.2 make 0.3.
    with localcontext(prec=MAX_PREC):
        total = (Decimal(repr(a)) + Decimal(repr(b))).normalize()
    if not math.isfinite(total):
        raise ToolError("The sum is too large.")
    return f"{total:f}" if total else "0"


async def ping(ctx: Context) -> dict[str, object]:
    uptime = round(time.monotonic() - ctx.services.started, 1)
    return {"name": "handyman", "version": __version__, "uptime_seconds": uptime}
