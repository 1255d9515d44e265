import json
import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path

MODEL = "Xenova/all-MiniLM-L6-v2"


def hub_environment():
    """Lets a server with a home of its own use this user's models and way to the hub."""
    passed = re.compile("HF_|SSL_CERT|.*_PROXY$|.*_CA_BUNDLE$", re.IGNORECASE)
    variables = {name: value for name, value in os.environ.items() if passed.match(name)}
    return {"HF_HOME": Path.home() / ".cache/huggingface", **variables}


def keys(text):
    return re.findall(r"^Key: (.*)$", text, re.MULTILINE)


def found(server, keyword, **arguments):
    return keys(server.ok("query_context", keyword=keyword, **arguments))


def content(server, key, **arguments):
    return server.ok("query_context", key=key, **arguments).split("\n", 2)[2]


def store(server, notes, **arguments):
    for key, text in notes.items():
        server.ok("store_context", key=key, content=text, **arguments)


def document(**lists):
    return json.dumps({"format": "handyman-memory", "version": 1, **lists})


def load(site, **lists):
    done = site.cli("import", "-", stdin=document(**lists))
    assert done.returncode == 0, done.stderr


def exported(site, **variables):
    done = site.cli("export", **variables)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def database(site):
    return site.ws / ".mcp_cache/context.db"


def sql(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(statement).fetchall()
