"""`handyman import FILE` adds to the memory, all or nothing, and replaces no entry."""

import argparse
import sys
from pathlib import Path

from handyman.cli.running import run_and_close
from handyman.errors import HandymanError, explain
from handyman.features.memory import archive, exports
from handyman.features.memory.backups import read_database
from handyman.features.memory.store import Store
from handyman.services import Services
from handyman.text.wording import count


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", help="a JSON export, a backup, or a Handyman-MCP database; - for JSON on stdin"
    )


def run(options: argparse.Namespace, services: Services) -> int:
    if services.settings.read_only:
        raise HandymanError("Nothing was imported: MCP_READ_ONLY (--read-only) is on.")
    loaded = run_and_close(_load(_read(options.file), services), services)
    added = ", ".join(count(loaded.added[kind], kind) for kind in ("note", "issue", "change", "step"))
    present = f" Already there: {loaded.present}." if loaded.present else ""
    print(f"Imported {added}.{present}")
    for remark in loaded.remarks:
        print(remark)
    return 0


def _read(name: str) -> archive.Archive:
    try:
        data = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
        if data.startswith(b"SQLite format 3\0") and name != "-":
            return read_database(Path(name))
        return exports.from_json(data)
    except OSError as error:
        raise HandymanError(f"Cannot read {name}: {explain(error)}.") from None
    except HandymanError as error:
        raise HandymanError(f"Nothing was imported from {name}: {error}") from None


async def _load(found: archive.Archive, services: Services) -> archive.Loaded:
    with services.use(Store).write() as db:
        return archive.load(db, found)
