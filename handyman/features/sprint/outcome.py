"""Judges a phase by the marks in its artifact. docs/sprints.md gives the rules. This runs in a worker."""

from collections.abc import Iterator
from typing import Any

import regex

from handyman.text.lines import to_lf
from handyman.text.wording import count, shorten

_LISTED = 10
_OPENING_CHARS = 300
_STEM = 5
# A table's header is copied into each row below it, so its length is bounded.
_HEADER_CHARS = 80

_REQUIREMENT = regex.compile(r"(?i)(?<![a-z0-9])REQ-0*(\d+)")
_UNRESOLVED = regex.compile(r"(?i)\[UNRESOLVED")
_LEGEND = regex.compile(r"(?i)\bpass(?:ed)? ?(?:/|or) ?fail(?:ed)?\b")
_EMPHASIS = regex.compile(r"(?<=\S)\*|\*(?=\S)|`|\b_++|(?<!_)_++\b")
_TABLE_RULE = regex.compile(r"(?=.*\|)(?=.*-)[-|: \t]++")
_COMMON = regex.compile(
    "about|after|also|before|been|being|both|could|does|each|from|goal|have|into|just|make|more|must|need|needs"
    "|only|over|shall|should|some|sprint|such|than|that|their|them|then|there|these|they|this|those|want|were"
    "|what|when|where|which|while|will|with|would|your"
)
_STARTS = r"(?<=(?:^|[-–—|\[(:=>]|REQ-\d{1,9}) {0,9})"
_ENDS = r"(?= *(?:$|[-–—|\])(:;,.!]))"


def _verdict(verb: str, noun: str, signs: str) -> regex.Pattern[str]:
    """Build a pattern for `verb` as a verdict. Prose, such as "must fail on bad input", does not match."""
    forms = [
        rf"(?-i:{verb.upper()}(?:ED|ING)?)\b(?!-\w)",
        rf"{_STARTS}{verb}\b(?!-\w){_ENDS}",
        rf"{verb}(?:ed|ing)\b(?:{_ENDS}|(?= (?:because|with|on|at|in|due|to|after|again|but|and)\b))",
        rf"(?<=\b[1-9]\d{{0,8}} (?:tests? )?){verb}ed\b(?! \w)",
        rf"(?<=\b[1-9]\d{{0,8}} (?:tests? )?){noun}\b{_ENDS}",
        rf"{noun}(?= ?[:=] *[1-9])",
    ]
    negated = r"(?<!(?:(?<![\w.-])0|\b(?:no|none|nothing|zero)) (?:\w{1,12} )?)"
    negated += r"(?<!\b(?:not|never) (?:(?:yet|have|be|been|ever|once|\w{1,10}ly) )?)"
    zero = r"(?! ?[:=] *(?:0|none)\b)"
    return regex.compile(rf"(?i)[{signs}]|\b(?={verb}){negated}(?:{'|'.join(forms)}){zero}")


_FAILED = _verdict("fail", "failures?", "❌✗✘")
# These phrases count only as a whole clause, because "warn when a test fails" is a requirement.
_NOT_PASSED = regex.compile(
    rf"(?i)\b{_STARTS}(?:(?:the )?(?:tests?|build) )?(?:fails|"
    rf"(?:(?:did|does|do|is|are|was|has)(?: not|n['’]t)|not) (?:yet )?(?:pass(?:ed|ing)?|met)){_ENDS}"
)
_PASSED = _verdict("pass", "passes", "✅✓✔")
_TICKED = regex.compile(r"[ \t]*[-*+] \[[xX]\]")


def evaluate(name: str, artifact: str | None, goal: str, discovery: str = "") -> dict[str, Any]:
    """Count an artifact's verdicts and list its gaps. The goal defaults to the opening of `discovery`."""
    text = artifact or ""
    requirements = set(_REQUIREMENT.findall(text))
    passed, failed, unresolved = 0, [], []
    for number, line in _statements(text):
        unresolved += [number] * len(_UNRESOLVED.findall(line))
        if _FAILED.search(line) or _NOT_PASSED.search(line):
            failed.append(number)
        elif _PASSED.search(line) or _TICKED.match(line):
            passed += 1
    gaps = []
    if not requirements:
        gaps.append(
            f"{name} does not exist." if artifact is None else "No requirement has an id, such as REQ-1."
        )
    gaps += _places("Failed", failed) + _places("Unresolved", unresolved)
    met = not gaps
    if lacking := _lacking_words(goal or _opening(discovery), text):
        gaps.append(f"Goal words that the artifact lacks: {', '.join(lacking[:_LISTED])}.")
    remedy = "create_sprint_task" if requirements else "update_phase_artifact"
    return {
        "goalMet": met,
        "reqCount": len(requirements),
        "passedCount": passed,
        **({"failedCount": len(failed)} if failed else {}),
        "unresolvedCount": len(unresolved),
        "gaps": gaps,
        "recommendedNextTool": "git_commit_checkpoint" if met else remedy,
    }


def _opening(artifact: str) -> str:
    """Return the first paragraph that is not a heading."""
    prose = regex.sub(r"(?m)^#.*", "", to_lf(artifact)).strip()
    first = regex.split(r"\n[ \t]*\n", prose[: _OPENING_CHARS + 1])[0]
    return first if len(first) <= _OPENING_CHARS else first.rsplit(None, 1)[0]


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line with its number, without Markdown's emphasis.

    A table's header is not yielded. It labels the numbers below it instead, so that a cell reads "Failed: 2".
    """
    lines = to_lf(text).split("\n")
    header: list[str] = []
    for number, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1):
        cells = [cell.strip() for cell in _EMPHASIS.sub("", line).split("|")]
        if len(cells) == 1:
            header = []
        elif _TABLE_RULE.fullmatch(below):
            header = [cell[-_HEADER_CHARS:] for cell in cells]
            continue
        elif len(cells) == len(header):
            cells = [f"{top}: {c}" if c.isdecimal() else c for top, c in zip(header, cells, strict=True)]
        yield number, _LEGEND.sub("", "|".join(cells))


def _places(kind: str, lines: list[int]) -> list[str]:
    listed = ", ".join(map(str, lines[:_LISTED])) + (", ..." if len(lines) > _LISTED else "")
    return [f"{kind}: {count(len(lines), 'item')} (line {listed})."] if lines else []


def _lacking_words(goal: str, text: str) -> list[str]:
    """Return the goal's words that `text` lacks. Only stems are compared, so plurals and tenses match."""
    words = dict.fromkeys(regex.findall(r"\p{L}[\p{L}\p{M}]{3,}", goal[:2000].lower()))
    present = text.lower()
    return [
        shorten(word, 40)
        for word in words
        if not _COMMON.fullmatch(word) and word.removesuffix("s")[:_STEM] not in present
    ]
