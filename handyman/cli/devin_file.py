"""Reads a script in DevIns, AutoDev's language for tool calls: calls, with any text between them.

Invariant: what looks like a call or like arguments is used or refused, never passed over. A call that
lost its arguments could do something else than was meant.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

from handyman.errors import HandymanError
from handyman.text.jsonfile import STRICT
from handyman.text.wording import shorten

_CALL = re.compile(r"(?:<devin>)?[^\S\n]*/([\w.-]+)(?=\s|\{|`|</devin>|$)", re.ASCII)
_FENCE = re.compile(r"\s*(`{3,}|~{3,})[^\S\n]*(?:json\w?)?\s*(?=[{\[])", re.IGNORECASE)
_FENCE_LINE = re.compile(r"(?:`{3,}|~{3,})[^`\n]*$", re.MULTILINE)
_DATA_FENCE = re.compile(r"(?:`{3,}|~{3,})(?![`~]| *devin)", re.IGNORECASE)
_STRAY_ARGUMENTS = re.compile(
    r"""["'“‘]                                  # "src"
    | [-*(]?[ ]* [a-z_]\w*[ ]* (?:=|:(?!//))    # path: src
    | \d+[^\S\n]*$                              # 12
    | (?![/<])[^\n]*? (?:\{\s*["'“‘]|":[ ]*")   # Arguments: {"path": "src"}
    """,
    re.VERBOSE | re.MULTILINE,
)
# This finds `/file:path`, a call in a list, and one in the middle of a sentence.
_STRAY_CALL = re.compile(r"/(?!/)|[-*>`\d.) ]+/[\w.-]+`?\s*\{|[^\n]*<devin>[^\S\n]*/")
_BLANK = re.compile(r"\s*")
# Files that were joined keep their byte-order marks.
_INDENT = re.compile(r"\ufeff?[^\S\n]*")
_FOREIGN_BLOCK = re.compile(
    r"(`{3,}|~{3,})[^\S\n]*(?!devin|json)\w[^\n`]*\n(?:.*?\n)??[^\S\n]*\1", re.IGNORECASE | re.DOTALL
)
_REST_OF_LINE = re.compile(r"[^\n]*\n?")


@dataclass(frozen=True)
class Call:
    line: int
    name: str
    arguments: dict[str, Any]


class ScriptError(HandymanError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")


def parse_script(text: str) -> list[Call]:
    """Return the calls in `text`, which has LF line endings."""
    calls = []
    at, line, fenced = 0, 1, False
    while at < len(text):
        start = _after(_INDENT, text, at)
        end = _after(_REST_OF_LINE, text, start)
        if call := _CALL.match(text, start):
            arguments, end = _arguments(text, call.end(), call[1], line, fenced=fenced)
            calls.append(Call(line, call[1], arguments))
        elif block := _FOREIGN_BLOCK.match(text, start):
            end = _after(_REST_OF_LINE, text, block.end())
        elif _FENCE_LINE.match(text, start):
            fenced = not fenced
        elif _STRAY_CALL.match(text, start):
            shown = shorten(text[start:end].strip())
            raise ScriptError(
                line, f"'{shown}' is not a call. Start a line with /name, and then give one JSON object."
            )
        elif text.startswith(("{", "}"), start):
            raise ScriptError(line, "this JSON belongs to no call. Put one object right after each /name.")
        line += text.count("\n", at, end)
        at = end
    return calls


def _arguments(text: str, at: int, name: str, line: int, *, fenced: bool) -> tuple[dict[str, Any], int]:
    """Return the arguments that follow `at`, and where the next line after them starts.

    `fenced` says that the call itself stands in a fenced block, which a fence after it would close.
    """
    arguments: Any = {}
    fence = _FENCE.match(text, at)
    start = fence.end() if fence else _after(_BLANK, text, at)
    if text.startswith(("{", "["), start):
        try:
            arguments, at = STRICT.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise ScriptError(error.lineno, f"the arguments of /{name} are not JSON: {error.msg}.") from None
        except (ValueError, RecursionError) as error:
            raise ScriptError(line, f"in the arguments of /{name}, {error}.") from None
    elif _STRAY_ARGUMENTS.match(text, start) or (not fenced and _DATA_FENCE.match(text, start)):
        arguments = None
    if fence and text.startswith(fence[1], closing := _after(_BLANK, text, at)):
        at = closing
    end = _after(_REST_OF_LINE, text, at)
    if not isinstance(arguments, dict) or text[at:end].strip().lstrip("`~").strip() not in ("", "</devin>"):
        raise ScriptError(line, f"the arguments of /{name} must be one JSON object, and nothing else.")
    return arguments, end


def _after(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at
