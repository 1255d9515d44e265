"""Recognises content that is plainly not meant as the file, but is an artefact of how models quote code.

Invariants: what the file held before never counts. The time taken grows in step with the text.
"""

import re
from itertools import islice

from handyman.features.guards.file_kinds import suffix_of
from handyman.features.guards.line_numbers import line_numbers
from handyman.features.guards.rewrite import Rewrite
from handyman.text.alarming import is_alarming
from handyman.text.lines import line_count
from handyman.text.wording import count, shorten
from handyman.workspace.edits.pasted import is_fence, is_notice

# A reply says this many lines at most before it comes to the content.
_LEAD_LINES = 4
_LINE_CHARS = 160
_CHAT = re.compile(
    r"(?:here(?:['’]s| is| are)|sure|certainly|of course|okay|below is|I(?:['’]ve| have))\b", re.I
)
_LEAD = re.compile(r"[A-Z]\S* .*[:.!]|(?:\*\*|#+ |`|File: )*[\w./-]+\.\w+[*`:]*")
_PATCH = re.compile(
    r"@@ (?:-[0-9].*|\.\.\.) @@|diff --git |\+\+\+ \S+(?:\t|$)|[<-]{5,9} SEARCH|\*\*\* Begin Patch"
)
_TAG = (
    r"</?(?:tool_call|tool_response|function_calls?|think|thinking)>|<(?:function|parameter)=[\w.-]+>"
    r"|<[|｜][\w▁]+[|｜]>|<(?:start|end)_of_turn>|\[(?:TOOL_CALLS|/?INST|/?THINK)\]"
    r"|</(?P<element>parameter|function|invoke|arg_value|content)>"
)
_FIRST_TAG = re.compile(rf"(?P<tag>{_TAG})")
# After a space, a tag is a word of a sentence.
_LAST_TAG = re.compile(rf"(?<! )(?P<tag>{_TAG})$")
# This is what opens a comment or a remark. Dots that touch a name spread it, as in `...rest`.
_ASIDE = re.compile(r"(?:[#;%\[(< ]|//|\{?/\*+|!?--|\.\.\.(?![\w)])|…)+")
_LEFT_OUT = re.compile(
    r"(?:keep |all |the |your )*(?:(?:"
    r"(?:rest|remainder) of (?:[\w-]+ ){0,3}(?:code|file|content|class|function|module|document|config)\w*"
    r"|(?:existing|previous|original|remaining|unchanged) (?:[\w-]+ )?"
    r"(?:code|contents?|lines|text|methods|functions|imports)"
    r")(?: (?:goes|go|here|above|below|follows|continues))*"
    r"|(?:(?:rest|everything|all|existing|previous|remaining|other|code)\b.{0,50})?"
    r"\b(?:unchanged|(?:remains?|stays?|is) the same|(?:same )?as before|omitted)(?: here| below| above)?)"
    r"|.{0,60}(?:omitted|truncated) for brevity",
    re.I,
)
_GAP = re.compile(r"(?:the )?(?:rest|remaining|existing|previous|other|more|same|and so on|etc)\b|$", re.I)
_ESCAPE = re.compile(r"""[/\[]\\n|\\(.)|"[^"\\]*(?:\\.[^"\\]*)*"?|(?<!\w)'[^'\\]*(?:\\.[^'\\]*)*'?|`[^`]+`""")


def artefact(path: str, before: str, after: str) -> str:
    """Return a clause that completes "The new text ...", or "" if the change looks as if it is meant.

    `before` is "" for a new file, and `after` is the whole text after the change.
    """
    if not after.strip():
        return f"is empty, but the file had {count(line_count(before), 'line')}" if before.strip() else ""
    change = Rewrite(path, before, after)
    if not change.added:
        return ""
    checks = (_chat_tag, _patch, _fence, line_numbers, _notice, _escaped_breaks, _placeholder)
    return next(filter(None, (check(change) for check in checks)), "")


def _chat_tag(change: Rewrite) -> str:
    (top, first), (bottom, last) = change.added[0], change.added[-1]
    edges = (top, _FIRST_TAG.match(first.strip())), (bottom, _LAST_TAG.search(last.strip()[-_LINE_CHARS:]))
    for at, found in edges:
        if not found or found["tag"] in change.before or change.kind == "template" or change.is_quoted(at):
            continue
        # XML has elements of these names too, but opens them first. A file of prompts has many tags.
        is_element = found["element"] and f"<{found['element']}" in change.after
        if not is_element and change.after.count(found["tag"]) < 3:
            return f"has the chat tag {_shown(found['tag'], at)}, which is not part of the file"
    return ""


def _patch(change: Rewrite) -> str:
    for at, line in change.added[:_LEAD_LINES]:
        if change.kind != "patch" and _PATCH.match(line[:_LINE_CHARS]) and not change.is_quoted(at):
            if any(_PATCH.match(old[:_LINE_CHARS]) for old in change.old_lines):
                break
            return f"is a patch (it has {_shown(line, at)}), not the file's own text"
    return ""


def _fence(change: Rewrite) -> str:
    fences = [n for n, (_, line) in enumerate(change.added) if line.startswith("```") and is_fence(line)]
    if not fences or change.kind in ("patch", "template"):
        return ""
    at, opener = change.added[fences[0]]
    lead = [line.strip() for _, line in change.added[: fences[0]]]
    if len(lead) > _LEAD_LINES or any(len(line) > 2 * _LINE_CHARS for line in lead):
        is_chat = is_lead = False
    else:
        is_chat, is_lead = bool(lead and _CHAT.match(lead[0])), all(map(_LEAD.fullmatch, lead))
    ends = fences[-1] == len(change.added) - 1
    if change.kind == "markdown":
        # A document may well show Markdown in a block, so only a fence around all of it counts.
        is_first = sum(bool(line.strip()) for line in change.lines[:at]) == len(lead)
        is_whole = is_first and (is_chat or (not lead and change.after.rstrip().endswith("```")))
        wrapped = is_whole and opener.strip("` ").lower() in ("md", "markdown")
    elif "\n```" in f"\n{change.before}":
        wrapped = False
    elif change.kind == "prose":
        wrapped = len(fences) == 2 and (is_chat or (not lead and ends))
    else:
        wrapped = (is_chat or is_lead or (ends and len(fences) == 1)) and not change.is_quoted(at)
    chat = " and the chat around it" if lead and len(fences) > 1 else ""
    return (
        f"has a code fence (```){chat}, which {'are' if chat else 'is'} not part of the file"
        if wrapped
        else ""
    )


def _notice(change: Rewrite) -> str:
    at, line = next((row for row in change.added if is_notice(row[1].rstrip())), (0, ""))
    if not line or change.is_quoted(at):
        return ""
    return f"has {_shown(line, at)}, which is a tool's remark and not part of the file"


def _escaped_breaks(change: Rewrite) -> str:
    at, line = change.added[0]
    if len(change.added) > 1 or "\\n" not in line or change.kind == "patch":
        return ""
    escapes = [found[1] for found in _ESCAPE.finditer(line) if found[1]]
    breaks = escapes.count("n")
    # Other escapes belong to a path, a regex or TeX, and long stretches to minified code.
    if breaks < 2 or not set(escapes) <= set("nrt\"'\\") or len(line) > _LINE_CHARS * breaks:
        return ""
    # One line among others may only speak of `\n`, unless it holds indentation or the file's own lines.
    is_whole = line.strip() == change.after.strip()
    is_source = (
        "\\n  " in line or "\\n\\t" in line or any(x.strip() in change.lost for x in line.split("\\n"))
    )
    if is_whole or (is_source and not change.is_quoted(at)):
        return "is one line with `\\n` written out where real line breaks belong"
    return ""


def _placeholder(change: Rewrite) -> str:
    # An ordinary edit also loses the line that it changes.
    if len(change.lost) < min(2, len(change.added)):
        return ""
    found = (
        row for row in change.added if len(row[1]) < _LINE_CHARS and _stands_for_text(change, row[1].strip())
    )
    for at, line in islice(found, _LEAD_LINES):
        if not change.is_quoted(at):
            return f"has {_shown(line, at)} in place of {count(len(change.lost), 'line')} that the file had"
    return ""


def _stands_for_text(change: Rewrite, line: str) -> bool:
    opener = _ASIDE.match(line)
    if not opener or (change.kind == "markdown" and not opener[0].strip("# ")):
        return False
    words = line[opener.end() :].rstrip(" .…*/->)]}")
    if _LEFT_OUT.fullmatch(words):
        return True
    # Dots say less than words do, and alone they are code in stubs and in YAML.
    if len(change.lost) <= len(change.added) or (
        line == "..." and suffix_of(change.path) in ("pyi", "yaml", "yml")
    ):
        return False
    return ("..." in line or "…" in line) and _GAP.match(words) is not None


def _shown(text: str, at: int) -> str:
    """Quote a part of the line at this index, unless a client would take its words for a refusal."""
    return f"a mark on line {at + 1}" if is_alarming(text) else f"`{shorten(text.strip(), 60)}`"
