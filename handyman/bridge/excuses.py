"""Recognises a reply in which the model gives the work back instead of calling a tool."""

import re

_EXCUSE = re.compile(
    r"""\bI\ (?:can.?t|cannot|can\ not|don.t|do\ not|am\ (?:unable|not\ able)|have\ no)\b[^.]{0,40}?
        \b(?:access|ability|able|open|read|see|run|execute|edit|modify|remember|recall)\b
    |\bI(?:\ would|.d)\ need\ to\ (?:check|look|read|see)\b
    |\bI.m\ (?:unable|not\ able)\ to\b
    |\byou(?:\ can|\ could|\ should|\ need\ to|.ll\ need\ to|\ will\ need\ to)
        \ (?:use|run|open|edit|call|try|check|search|follow|do)\b
    |\b(?:please|could\ you|can\ you)\ (?:provide|share|paste|specify|run|open|check|tell\ me)\b""",
    re.IGNORECASE | re.VERBOSE,
)


def is_excuse(reply: str) -> bool:
    return bool(_EXCUSE.search(reply))
