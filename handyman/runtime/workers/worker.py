"""A worker process: reads calls from stdin and writes their results to stdout, until stdin ends."""

import ctypes
import logging
import os
import pickle
import pkgutil
import resource
import signal
import struct
import sys
import traceback
import warnings
from contextlib import suppress

from handyman import limits
from handyman.errors import HandymanError, MissingPathError, ToolError

HEADER = struct.Struct("!Q")
_PR_SET_PDEATHSIG = 1


def main(parent: int) -> None:
    # A busy worker would not notice that the server was killed.
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        return
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_DATA, (limits.WORKER_BYTES, limits.WORKER_BYTES))
    # Some clients never read the server's stderr, and a library's chatter would fill that pipe.
    warnings.simplefilter("ignore")
    logging.getLogger().addHandler(logging.NullHandler())
    with open(os.dup(1), "wb") as replies:
        # What a library prints must not land among the replies.
        os.dup2(2, 1)
        while header := sys.stdin.buffer.read(HEADER.size):
            reply = _answer(sys.stdin.buffer.read(*HEADER.unpack(header)))
            replies.writelines([HEADER.pack(len(reply)), reply])
            replies.flush()


def _answer(request: bytes) -> bytes:
    """Make a call, and return its result or the error that the server is to raise, pickled."""
    try:
        function, arguments = pickle.loads(request)
        return pickle.dumps(pkgutil.resolve_name(function)(*arguments))
    except MissingPathError as error:
        return pickle.dumps(error)
    except HandymanError as error:
        return pickle.dumps(ToolError(str(error)))
    except (MemoryError, RecursionError):
        return pickle.dumps(ToolError("The input is too large or too deeply nested to process."))
    except Exception as error:
        traceback.print_exc()
        return pickle.dumps(RuntimeError(f"{type(error).__name__}: {error}"))


if __name__ == "__main__":
    main(int(sys.argv[1]))
