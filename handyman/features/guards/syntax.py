"""Tells whether a change breaks a file's syntax.

Invariant: in doubt there is no verdict, since a false alarm keeps a model from making a right edit.
"""

from handyman import limits
from handyman.errors import ToolError
from handyman.features.guards.file_kinds import syntax_of
from handyman.runtime.workers.blocking import BlockingWorkers
from handyman.services import Services

MOST_CHARS = 2 * limits.MIB
# The file's lock is held meanwhile, so this is short.
_SECONDS = 5.0


def new_fault(services: Services, path: str, before: str | None, after: str) -> str:
    """Return a clause such as "line 12: '(' was never closed", or "" if the change brings no fault.

    `before` is None for a new file. The call blocks, so it belongs in a handler's thread.
    """
    if not syntax_of(path) or after == before or max(len(before or ""), len(after)) > MOST_CHARS:
        return ""
    function = "handyman.features.guards.parsers:brought_fault"
    try:
        return str(
            services.use(BlockingWorkers).run(function, path, before, after, seconds=_SECONDS, what="Parsing")
        )
    except (ToolError, RuntimeError):
        # The parser was too slow, or crashed, or the server is closing.
        return ""
