"""Finds the comments, strings and blocks of a Groovy or Kotlin build script, without running it."""

import regex

from handyman.features.code.blanking import GROOVY_SYNTAX, KOTLIN_SYNTAX, mask

_NAME_AT_END = regex.compile(r"(?<![\w.])\w++(?=\s*+$)")


class Script:
    """Three views of one text, in which an offset means the same place. `code` hides the strings too."""

    def __init__(self, text: str, *, kotlin: bool) -> None:
        self.text = text
        self.kotlin = kotlin
        self.uncommented, self.code = mask(text, KOTLIN_SYNTAX if kotlin else GROOVY_SYNTAX)

    def blocks(self, name: str) -> list[slice]:
        """Return what lies between the braces of each top-level block that has this name."""
        found, depth, start = [], 0, 0
        for brace in regex.finditer("[{}]", self.code):
            depth += 1 if brace[0] == "{" else -1
            if brace[0] == "{" and depth == 1:
                start = brace.end()
            elif brace[0] == "}" and depth == 0:
                before = _NAME_AT_END.search(self.code[max(0, start - 100) : max(0, start - 1)])
                if before and before[0] == name:
                    found.append(slice(start, brace.start()))
        return found
