"""Finds, inspects and kills a command's processes through /proc, and lowers their CPU priority.

The caps are watched rather than set as resource limits. Those apply to each process alone, do not bind
root, and break runtimes that reserve far more memory than they use.
"""

import os
import signal
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from handyman.text.wording import size

_PAGE = os.sysconf("SC_PAGE_SIZE")
_NICENESS = 5
_LISTENING = "0A"


@dataclass(frozen=True)
class Caps:
    """The limits on all of a command's processes together."""

    threads: int
    memory_bytes: int

    def breach(self, leader: int) -> str | None:
        """Describe the cap that the process tree exceeds, or return None."""
        threads = memory = 0
        for pid, own_threads in _family(leader):
            threads += own_threads
            memory += _own_memory(pid)
            if threads > self.threads:
                return f"over {self.threads} processes and threads (MCP_SANDBOX_PROCESSES)"
            if memory > self.memory_bytes:
                return f"over {size(self.memory_bytes)} of memory (MCP_SANDBOX_MEMORY_MB)"
        return None


def default_memory_cap() -> int:
    """Return 80% of the machine's memory, which keeps it usable and should not hinder a real build."""
    return os.sysconf("SC_PHYS_PAGES") * _PAGE * 4 // 5


def give_way(leader: int) -> None:
    """Lower a command's CPU priority, so that on a busy machine it does not hold up the server's answers."""
    with suppress(OSError):
        os.setpriority(os.PRIO_PGRP, leader, os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS)
    # Many kernels share the processors out among sessions first, and a command has a session of its own.
    with suppress(OSError):
        Path(f"/proc/{leader}/autogroup").write_bytes(b"%d" % _NICENESS)


def kill_tree(leader: int) -> None:
    """Kill a command and its descendants. Without the sandbox, they can outlive its process group."""
    family = [pid for pid, _ in _family(leader)]
    kill_group(leader)
    for pid in family[1:]:
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)


def kill_group(leader: int) -> None:
    with suppress(OSError):
        os.killpg(leader, signal.SIGKILL)


def listening_ports(leader: int) -> list[int]:
    """Return the TCP ports on which the process tree listens."""
    ports = set()
    for pid, _ in _family(leader):
        with suppress(OSError):
            own = {os.readlink(descriptor) for descriptor in Path(f"/proc/{pid}/fd").iterdir()}
            for table in Path(f"/proc/{pid}/net").glob("tcp*"):
                for row in map(str.split, table.read_text().splitlines()[1:]):
                    if row[3] == _LISTENING and f"socket:[{row[9]}]" in own:
                        ports.add(int(row[1].rpartition(":")[2], 16))
    return sorted(ports)


def _family(leader: int) -> Iterator[tuple[int, int]]:
    """Yield the id and thread count of each process in the tree. Any of them may end meanwhile."""
    found = [leader]
    for pid in found:
        with suppress(OSError):
            threads = os.listdir(f"/proc/{pid}/task")
            yield pid, len(threads)
            for thread in threads:
                with suppress(OSError):
                    found += map(int, Path(f"/proc/{pid}/task/{thread}/children").read_bytes().split())


def _own_memory(pid: int) -> int:
    """Return the bytes of the process's resident memory that no file backs."""
    try:
        _, resident, shared, *_ = map(int, Path(f"/proc/{pid}/statm").read_bytes().split())
    except (OSError, ValueError):
        return 0
    return (resident - shared) * _PAGE
