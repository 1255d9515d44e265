"""Line endings. A model sees and writes LF; a file keeps whatever each of its lines has."""


def uses_cr(text: str) -> bool:
    """True if lines end with a lone CR. In a text with any LF, a CR is content, as it is to git and grep."""
    return "\r" in text and "\n" not in text


def to_lf(text: str) -> str:
    return text.replace("\r", "\n") if uses_cr(text) else text.replace("\r\n", "\n")


def ending_at(text: str, offset: int) -> str:
    """Return the ending of the line at `offset`, or of the line before it if that one has none."""
    newline = text.find("\n", offset)
    if newline < 0:
        newline = text.rfind("\n")
    if newline < 0:
        return "\r" if "\r" in text else "\n"
    return "\r\n" if text[newline - 1 : newline + 1] == "\r\n" else "\n"


def with_ending(text: str, ending: str) -> str:
    """Replace each LF with `ending`. A CRLF that is already in the text stays as it is."""
    return text if ending == "\n" else "\r\n".join(part.replace("\n", ending) for part in text.split("\r\n"))


def ending_counts(text: str) -> dict[str, int]:
    both = text.count("\r\n")
    return {"LF": text.count("\n") - both, "CRLF": both, "CR": text.count("\r") - both}


def line_count(text: str) -> int:
    return text.count("\n") + (bool(text) and not text.endswith("\n"))


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def numbered(number: int, line: str) -> str:
    """Format a line as tools show it. No space follows the bar, so indentation can be copied exactly."""
    return f"{number}|{line}"
