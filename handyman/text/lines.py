"""Line endings. A model sees and writes LF; a file keeps whatever each of its lines has."""


def uses_cr(text: str) -> bool:
    """Whether a lone CR ends lines here. Beside any LF it is content, as git and grep see it."""
    return "\r" in text and "\n" not in text


def to_lf(text: str) -> str:
    return text.replace("\r", "\n") if uses_cr(text) else text.replace("\r\n", "\n")


def ending_at(text: str, offset: int) -> str:
    """The ending of the line at `offset`, or else of the line before it."""
    newline = text.find("\n", offset)
    if newline < 0:
        newline = text.rfind("\n")
    if newline < 0:
        return "\r" if "\r" in text else "\n"
    return "\r\n" if text[newline - 1 : newline + 1] == "\r\n" else "\n"


def with_ending(text: str, ending: str) -> str:
    """A CRLF that `text` spells out stays."""
    return text if ending == "\n" else "\r\n".join(part.replace("\n", ending) for part in text.split("\r\n"))


def ending_counts(text: str) -> dict[str, int]:
    both = text.count("\r\n")
    return {"LF": text.count("\n") - both, "CRLF": both, "CR": text.count("\r") - both}


def line_count(text: str) -> int:
    return text.count("\n") + (bool(text) and not text.endswith("\n"))


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def numbered(number: int, line: str) -> str:
    """A line as tools show it. Nothing follows the bar, so that indentation can be copied exactly."""
    return f"{number}|{line}"
