"""The server, made to signal itself just before one step of its work, which a timer would rarely hit.

Usage: stepping.py TRACE SIGNAL PREFIX NUMBER [the server's arguments]

A step is a change to a folder's names, or an SQL statement outside the call log. Each is appended to the file
TRACE. The signal comes before the NUMBERth step that starts with PREFIX, and never for 0.
"""

import itertools
import os
import signal
import sqlite3
import sys

from handyman.cli.main import main

EVENTS = {"os.link", "os.symlink", "os.rename", "os.remove", "os.rmdir"}

trace = os.open(sys.argv.pop(1), os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
signal_name, prefix, chosen = (sys.argv.pop(1) for _ in range(3))
numbers = itertools.count(1)
real_connect = sqlite3.connect


def step(what):
    os.write(trace, f"{' '.join(what[:60].split())}\n".encode())
    if what.startswith(prefix) and next(numbers) == int(chosen):
        signal.raise_signal(signal.Signals[signal_name])


def connect(path, *arguments, **options):
    connection = real_connect(path, *arguments, **options)
    if not str(path).endswith("calls.db"):
        connection.set_trace_callback(step)
    return connection


# Caching a module is a rename too.
sys.dont_write_bytecode = True
sys.addaudithook(lambda event, _: event in EVENTS and step(event))
sqlite3.connect = connect
sys.exit(main())
