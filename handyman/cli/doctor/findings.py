"""What a check finds, and the report."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from handyman.text.wording import count

Level = Literal["ok", "skip", "warn", "FAIL"]


@dataclass(frozen=True)
class Finding:
    level: Level
    text: str
    """What was found. For a warning or a failure, it includes the fix."""


def line(subject: str, finding: Finding) -> str:
    start = f"{finding.level:6}{subject:11}"
    # A database, a path or a server's answer could otherwise steer the terminal.
    text = "".join(c if c.isprintable() or c == "\n" else "?" for c in finding.text)
    return start + text.replace("\n", "\n" + " " * len(start))


def summary(levels: Sequence[Level]) -> str:
    warnings = f", {count(levels.count('warn'), 'warning')}" if "warn" in levels else ""
    if "FAIL" in levels:
        return f"{count(levels.count('FAIL'), 'problem')} to fix{warnings}."
    return f"Ready{warnings}. `handyman connect --help` is the next step."
