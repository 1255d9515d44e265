"""A small process that stands between Handyman and one child server, so that the child cannot outlive it.

Invariant: when the keeper exits, no descendant of it is left. It holds one end of a socket, the lifeline,
whose other end closes when Handyman wants the child gone or is itself killed. As a subreaper it inherits
every orphan below it, those that left the process group included.

It runs with the standard library alone. Its first line of input on the lifeline describes the child.
"""

import ctypes
import json
import os
import select
import signal
import sys
from contextlib import suppress

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_GRACE_SECONDS = 1.0


def keep(lifeline: int) -> int:
    """Run the child, and return its exit status as a shell would report it."""
    os.set_inheritable(lifeline, False)
    with open(lifeline, "rb", closefd=False) as lines:
        argv, environment = json.loads(lines.readline())
    prctl = ctypes.CDLL(None).prctl
    prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    child = os.fork()
    if child == 0:
        prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL), 0, 0, 0)
        _become(argv, environment)
    # Only the child may hold the pipes, or neither side would see the other close them.
    os.closerange(0, 2)
    try:
        return _watch(child, lifeline)
    finally:
        while descendants := _descendants():
            if not _send(descendants, signal.SIGKILL):
                break
            with suppress(ChildProcessError):
                os.wait()


def _become(argv: list[str], environment: dict[str, str]) -> None:
    # A child that signals its own group must not hit the keeper.
    os.setsid()
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execve(argv[0], argv, environment)
    except OSError as error:
        print(f"{argv[0]}: {error.strerror}", file=sys.stderr, flush=True)
    finally:
        os._exit(127)


def _watch(child: int, lifeline: int) -> int:
    signals, wakeup = os.pipe2(os.O_NONBLOCK)
    signal.set_wakeup_fd(wakeup)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGALRM):
        signal.signal(number, lambda *_: None)
    # MCP stops a server by closing its input, then sending SIGTERM, and then SIGKILL.
    steps = [signal.SIGKILL, signal.SIGTERM]
    stopping = False
    while (status := _reap(child)) is None:
        ready = select.select([signals] if stopping else [signals, lifeline], [], [])[0]
        caught = set(os.read(signals, 4096) if signals in ready else b"") - {signal.SIGCHLD}
        if signal.SIGALRM in caught and not _send(_descendants(), steps.pop() if steps else signal.SIGKILL):
            return 1
        if not stopping and (caught or lifeline in ready):
            stopping = True
            signal.setitimer(signal.ITIMER_REAL, _GRACE_SECONDS, _GRACE_SECONDS)
    signal.setitimer(signal.ITIMER_REAL, 0)
    return status if status >= 0 else 128 - status


def _reap(child: int) -> int | None:
    """Reap the orphans that have exited, and return the child's status if it has exited too."""
    while (ended := os.waitpid(-1, os.WNOHANG))[0]:
        if ended[0] == child:
            return os.waitstatus_to_exitcode(ended[1])
    return None


def _descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as stat:
            parent = int(stat.read().rpartition(b")")[2].split()[1])
            children.setdefault(parent, []).append(int(name))
    family = [os.getpid()]
    for pid in family:
        family += children.pop(pid, [])
    return family[1:]


def _send(pids: list[int], number: int) -> bool:
    """Signal the processes, and return True if any was reached. Another user's process cannot be."""
    sent = False
    for pid in pids:
        with suppress(OSError):
            os.kill(pid, number)
            sent = True
    return sent


if __name__ == "__main__":
    # A normal exit would try to flush the closed streams.
    os._exit(keep(int(sys.argv[1])))
