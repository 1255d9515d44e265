"""Text that was written for a terminal."""

import re

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\)|[()][0-9A-Z])")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


def as_displayed(text: str) -> str:
    """Return the text as a terminal would leave it, without colour codes and what was overwritten."""
    lines = _ESCAPE.sub("", text).split("\n")
    # A progress bar redraws its line many times, and only the last drawing says anything.
    text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)
    return _CONTROL.sub("\ufffd", text)
