"""Recognises a reply in which the model gives the work back instead of calling a tool."""

import re

_HAVE_ACCESS = "You do have access, through your tools. Do it yourself now: call a tool."
_NOT_CHANGED = (
    "You have not changed any file yet. Make the change. Answer only with the function call, in its tags."
)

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
# The verb gives an order only at the start of a clause, and not in a question such as "how do I fix it?".
_ASKS_FOR_CHANGE = re.compile(
    r"""(?:^|[.,:;!?]\s|\b(?:please|and|then|so|(?:can|could|would)\ you)\s)\s*
    (?:fix|correct|repair|change|update|replace|rename|remove|delete|move|add|append|put|set|edit|raise|lower
    |increase|reduce|bump|upgrade|drop|turn|switch|(?:make|get|sort|take|call)\ it)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_ASKS_FOR_WORDS = re.compile(r"(?i)\b(?:how|why|explain|suggest|don.t|do not)\b")
_NAMES_A_FAULT = re.compile(r"(?i)\b(?:fix|repair|bug|fail|broken|wrong|crash)")


def asks_for_change(prompt: str) -> bool:
    return bool(_ASKS_FOR_CHANGE.search(prompt)) and not _ASKS_FOR_WORDS.search(prompt)


def asks_for_fix(prompt: str) -> bool:
    return asks_for_change(prompt) and bool(_NAMES_A_FAULT.search(prompt))


def nudge(prompt: str, reply: str, *, has_looked: bool) -> str:
    """Return what to tell a model that ends with `reply` and has changed nothing, or else nothing."""
    if has_looked and asks_for_change(prompt):
        return _NOT_CHANGED
    return _HAVE_ACCESS if _EXCUSE.search(reply) else ""
