"""Reading a `.env` file as people save it."""

import io
from pathlib import Path

from handyman.errors import ConfigError, explain
from handyman.text.encoding import decode


def read_config_text(path: Path) -> str:
    """A configuration file's text, whatever its encoding and line endings."""
    try:
        text, _ = decode(path.read_bytes())
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {explain(error)}.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_env_file(path: Path) -> dict[str, str]:
    from dotenv import dotenv_values
    from dotenv.parser import parse_stream

    text = read_config_text(path)
    # python-dotenv skips a line that it cannot read, and that line might be the one that closes something.
    for entry in parse_stream(io.StringIO(text)):
        if entry.error or (entry.key is not None and entry.value is None):
            source = entry.original.string
            line = entry.original.line + source[: len(source) - len(source.lstrip())].count("\n")
            raise ConfigError(f"{path}, line {line}: expected NAME=value.")
    return {name: value or "" for name, value in dotenv_values(stream=io.StringIO(text)).items()}
