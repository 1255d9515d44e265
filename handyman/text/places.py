"""The marks, such as `[Page 3]`, that divide a document's text."""

import re
from bisect import bisect_right

MARK = re.compile(r"^\[((?:Page|Slide|Cell) \d+(?:: .*)?|Sheet .*)\]$", re.MULTILINE)
_HEAD = re.compile(r"\n+\|(.{1,80})\|$", re.MULTILINE)


class Places:
    def __init__(self, text: str) -> None:
        self._lines, self._names, offset = [1], [""], 0
        self._heads = [""]
        for mark in MARK.finditer(text):
            self._lines.append(self._lines[-1] + text.count("\n", offset, mark.start()))
            self._names.append(mark[1])
            head = _HEAD.match(text, mark.end()) if mark[1].startswith("Sheet") else None
            self._heads.append(head[1] if head and "|" in head[1] else "")
            offset = mark.start()

    def above(self, line: int) -> str:
        """Return the page, slide or sheet that a line is in, or "" if there is none or it is that mark."""
        index = bisect_right(self._lines, line) - 1
        return "" if self._lines[index] == line else self._names[index]

    def columns(self, line: int) -> str:
        """Return the first row of the sheet that a line is in, if it is short and has several cells."""
        return self._heads[bisect_right(self._lines, line) - 1]
