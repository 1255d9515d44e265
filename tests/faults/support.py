import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path


def assert_sound(site):
    for path in site.root.rglob("*.db"):
        with closing(sqlite3.connect(path)) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)], path


def children(server):
    found = []
    for path in Path(f"/proc/{server.process.pid}/task").glob("*/children"):
        with suppress(OSError):
            found += path.read_text().split()
    return found


def descriptors(server, *kinds):
    """What the server holds open, of these kinds or below these folders, apart from its databases."""
    found = []
    for path in Path(f"/proc/{server.process.pid}/fd").iterdir():
        with suppress(OSError):
            found.append(os.readlink(path))
    return [name for name in found if name.startswith(tuple(map(str, kinds))) and ".db" not in name]
