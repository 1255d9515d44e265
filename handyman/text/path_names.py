"""Names with `/` between their levels."""


def ancestors(name: str) -> list[str]:
    """Return the folders above a name, outermost first: `a` and `a/b` for `a/b/c`."""
    return [name[:end] for end, character in enumerate(name) if character == "/"]
