"""A change to a file, seen as the lines that it brings in."""

from functools import cached_property

from handyman.features.guards.file_kinds import kind_of
from handyman.text.lines import to_lf
from handyman.workspace.edits.blocks import is_in_long_string


class Rewrite:
    def __init__(self, path: str, before: str, after: str) -> None:
        self.path, self.kind = path, kind_of(path)
        self.before, self.after = (to_lf(text).removeprefix("\ufeff") for text in (before, after))
        self.old_lines, self.lines = self.before.split("\n"), self.after.split("\n")
        self.known = {line.strip() for line in self.old_lines} | {""}
        self.added = [(at, line) for at, line in enumerate(self.lines) if line.strip() not in self.known]
        """The index and text of each line that is not blank, and that the file did not have."""

    @cached_property
    def lost(self) -> set[str]:
        """The lines that the file no longer has, without their margins."""
        return self.known - {line.strip() for line in self.lines} - {""}

    def is_quoted(self, at: int) -> bool:
        """True if the line stands in a string or a code block, where any text may be meant."""
        if not any(line.strip() for line in self.lines[at + 1 :]):
            return False
        if self.kind != "code":
            return sum(line.lstrip().startswith(("```", "~~~")) for line in self.lines[:at]) % 2 == 1
        return is_in_long_string(self.after, sum(map(len, self.lines[:at])) + at)
