"""Locks on names, between threads and between processes.

Each name is one byte of a lock file, taken with an open-file-description lock, which the kernel drops
when its holder dies. A name is locked exclusively and its ancestors shared, so a folder excludes all
that is in it. Bytes are taken in rising order, so there is no deadlock.
"""

import fcntl
import hashlib
import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from handyman.errors import ToolError, explain
from handyman.text.names import ancestors


@contextmanager
def locked(lock_file: Path, names: Iterable[str]) -> Iterator[None]:
    try:
        lock_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = os.open(lock_file, os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise ToolError(f"Cannot use {lock_file}: {explain(error)}.") from None
    try:
        for offset, mode in sorted(_plan(set(names)).items()):
            fcntl.fcntl(
                descriptor, fcntl.F_OFD_SETLKW, struct.pack("hhqqi4x", mode, os.SEEK_SET, offset, 1, 0)
            )
        yield
    finally:
        os.close(descriptor)


def _plan(names: set[str]) -> dict[int, int]:
    shared: dict[int, int] = {}
    exclusive: dict[int, int] = {}
    for name in names:
        if names.isdisjoint(ancestors(name)):
            shared |= {_offset(ancestor): fcntl.F_RDLCK for ancestor in ancestors(name)}
            exclusive[_offset(name)] = fcntl.F_WRLCK
    return shared | exclusive


def _offset(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(os.fsencode(name), digest_size=7).digest())
