"""Reading configuration files, such as `.env`, in whatever form an editor has saved them."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dotenv import dotenv_values
from dotenv.parser import parse_stream

from handyman.errors import ConfigError, ToolError, explain
from handyman.text.encoding import decode
from handyman.text.jsonfile import STRICT, parse


def read_config_text(path: Path) -> str:
    """Return the file's text with LF line endings, whatever its encoding."""
    try:
        text, _ = decode(path.read_bytes())
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {explain(error)}.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def json_config(path: Path) -> Iterator[Any]:
    """Yield the file's JSON. A ValueError from the block becomes a ConfigError that names the file."""
    try:
        yield parse(path, read_config_text(path), STRICT)
    except ToolError as error:
        raise ConfigError(str(error)) from None
    except ValueError as error:
        raise ConfigError(f"{path}: {error}.") from None


def read_env_file(path: Path) -> dict[str, str]:
    text = read_config_text(path)
    # python-dotenv skips a line that it cannot read, and that line might be the one that restricts access.
    for entry in parse_stream(io.StringIO(text)):
        if entry.error or (entry.key is not None and entry.value is None):
            source = entry.original.string
            line = entry.original.line + source[: len(source) - len(source.lstrip())].count("\n")
            raise ConfigError(f"{path}, line {line}: expected NAME=value.")
    return {name: value or "" for name, value in dotenv_values(stream=io.StringIO(text)).items()}
