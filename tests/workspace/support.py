import sqlite3
from contextlib import closing


def journal(site):
    return closing(sqlite3.connect(next(site.state.glob("*/journal.db")), isolation_level=None))
