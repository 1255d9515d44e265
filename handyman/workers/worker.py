"""A worker process: reads calls from stdin and writes their results to stdout, until stdin ends."""

import ctypes
import importlib
import os
import pickle
import resource
import signal
import struct
import sys
import traceback
from contextlib import suppress

from handyman import limits
from handyman.errors import HandymanError

HEADER = struct.Struct("!Q")
_PR_SET_PDEATHSIG = 1


def main(parent: int) -> None:
    # A busy worker would not notice that the server was killed.
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        return
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_DATA, (limits.WORKER_BYTES, limits.WORKER_BYTES))
    with open(os.dup(1), "wb") as replies:
        # What a library prints must not land among the replies.
        os.dup2(2, 1)
        while header := sys.stdin.buffer.read(HEADER.size):
            reply = pickle.dumps(_call(*pickle.loads(sys.stdin.buffer.read(*HEADER.unpack(header)))))
            replies.writelines([HEADER.pack(len(reply)), reply])
            replies.flush()


def _call(function: str, arguments: tuple[object, ...]) -> tuple[str, object]:
    module, _, name = function.partition(":")
    try:
        return "result", getattr(importlib.import_module(module), name)(*arguments)
    except HandymanError as error:
        return "refusal", str(error)
    except (MemoryError, RecursionError):
        return "refusal", "The input is too large or too deeply nested to process."
    except Exception as error:
        traceback.print_exc()
        return "bug", f"{type(error).__name__}: {error}"


if __name__ == "__main__":
    main(int(sys.argv[1]))
