import json
import re
from datetime import UTC, datetime, timedelta

from handyman import __version__


def test_add_gives_the_bare_sum(server):
    sums = [(1, 2, "3"), (0.1, 0.2, "0.3"), (1.0, 2.0, "3"), ("1.5", -1.5, "0"), (1.0e7, 1, "10000001")]
    for a, b, total in [*sums, (10**30, 1, "1" + "0" * 29 + "1"), (1e-7, 0, "0.0000001")]:
        assert server.ok("add", a=a, b=b) == total
    assert "too large" in server.fails("add", a=1.7e308, b=1.7e308)


def test_today_gives_weekday_date_time_and_zone(server):
    for zone, hours, name in [
        (None, 0, "UTC"),
        ("asia/tokyo", 9, "Asia/Tokyo (UTC+09:00)"),
        ("Kolkata", 5.5, "Asia/Kolkata (UTC+05:30)"),
        ("GMT-3", -3, "UTC-03:00"),
    ]:
        before = datetime.now(UTC).replace(microsecond=0)
        weekday, stamp, shown = re.fullmatch(
            r"(\w+) (\S+ \S+) (.*)", server.ok("today", timezone=zone)
        ).groups()
        local = datetime.fromisoformat(stamp).replace(tzinfo=UTC)
        assert before <= local - timedelta(hours=hours) <= datetime.now(UTC)
        assert (weekday, shown) == (f"{local:%A}", name)
    assert "Europe/London" in server.fails("today", timezone="Europe/Londn")
    assert "Unknown timezone" in server.fails("today", timezone="../../etc/passwd")


def test_ping_names_the_server(server):
    answer = json.loads(server.ok("ping"))
    assert answer.pop("uptime_seconds") >= 0
    assert answer == {"name": "handyman", "version": __version__}
