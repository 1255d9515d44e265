"""`handyman export [FILE]` writes the whole memory as JSON or Markdown."""

import argparse
import os
import stat
import sys
from pathlib import Path

from handyman.cli.running import run_and_close
from handyman.errors import HandymanError, explain
from handyman.features.memory import archive, exports
from handyman.features.memory.store import Store
from handyman.services import Services
from handyman.settings.state import write_private
from handyman.text.wording import count


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="-", help="where to write; stdout by default")
    parser.add_argument("--format", choices=["json", "markdown"], help="json, unless the file ends in .md")
    parser.add_argument("--force", action="store_true", help="replace the file if it exists")


def run(options: argparse.Namespace, services: Services) -> int:
    found = run_and_close(_dump(services), services)
    chosen = options.format or ("markdown" if options.file.lower().endswith((".md", ".markdown")) else "json")
    data = (exports.to_json if chosen == "json" else exports.to_markdown)(found).encode()
    if options.file == "-":
        sys.stdout.buffer.write(data)
        return 0
    _write(Path(options.file), data, force=options.force)
    counts = (
        count(len(found.notes), "note"),
        count(len(found.issues), "issue"),
        count(len(found.changes), "change"),
    )
    print(f"Wrote {', '.join(counts)} to {options.file}.")
    return 0


async def _dump(services: Services) -> archive.Archive:
    with services.use(Store).read() as db:
        return archive.dump(db)


def _write(path: Path, data: bytes, *, force: bool) -> None:
    try:
        if os.path.lexists(path) and not stat.S_ISREG(path.lstat().st_mode):
            raise HandymanError(f"{path} is not a regular file. With no file, the export goes to stdout.")
        if path.exists() and not force:
            raise HandymanError(f"{path} exists. Choose another name, or replace it with --force.")
        write_private(path, data)
    except OSError as error:
        raise HandymanError(f"Cannot write {path}: {explain(error)}.") from None
