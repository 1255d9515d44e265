"""Text that was written for a terminal."""

import re

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\)|[()][0-9A-Z])")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


def as_displayed(text: str) -> str:
    """Without colour codes, and without what was overwritten."""
    text = _ESCAPE.sub("", text)
    if "\r" in text:
        # A progress bar redraws its line many times, and only the last drawing says anything.
        text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    return _CONTROL.sub("\ufffd", text)
