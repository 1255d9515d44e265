"""A release's folder under `data/`, and the places where that release kept its files."""

import gzip
import hashlib
import json
import stat
from pathlib import Path

DATA = Path(__file__).parent / "data"

# The state folder's name replaces the spaces and the non-ASCII letters of this one, and cuts it short.
PROJECT = "Café shop v1.2 with_a-name that is longer than forty"
_PROJECT_LABEL = "Caf_shop_v1_2_with_a-name_that_is_longer"


class Release:
    def __init__(self, folder):
        self.folder = folder

    def load(self, name):
        return json.loads((self.folder / name).read_bytes())

    def unpack(self, name, target):
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(gzip.decompress((self.folder / f"{name}.gz").read_bytes()))


class Places:
    """Where a release looks for the files of the workspace PROJECT. The names are derived from its path."""

    def __init__(self, site):
        self.workspace = site.ws / PROJECT
        self.state = site.state / f"{_PROJECT_LABEL}-{digest(self.workspace)[:12]}"
        cache = self.workspace / ".mcp_cache"
        self.settings = self.state / "server_settings.json"
        self.databases = {
            "context.db": cache / "context.db",
            "backup.db": self.state / "backups" / f"context-{digest(cache)[:8]}.db",
            "journal.db": self.state / "journal.db",
            "calls.db": self.state / "calls.db",
        }


def projected(now, released):
    """Return `now` without the object keys that `released` lacks, since a later release may add keys."""
    if isinstance(now, dict) and isinstance(released, dict):
        return {key: projected(value, released[key]) for key, value in now.items() if key in released}
    if isinstance(now, list) and isinstance(released, list) and len(now) == len(released):
        return list(map(projected, now, released))
    return now


def digest(path):
    return hashlib.sha256(bytes(path)).hexdigest()


def tree(folder):
    """Describe a workspace as JSON, because git keeps neither modes nor empty folders.

    Each path has its mode as `ls -l` shows it, and its bytes, or a link's target, as Latin-1 text.
    """
    found = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if name.parts[0] != ".mcp_cache":
            found[str(name)] = [stat.filemode(path.lstat().st_mode), _content(path)]
    return found


def _content(path):
    if path.is_symlink():
        return str(path.readlink())
    return path.read_bytes().decode("latin-1") if path.is_file() else ""


def plant(folder, entries):
    """Create the files that `tree` described."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, (mode, content) in entries.items():
        path = folder / name
        if mode.startswith("l"):
            path.symlink_to(content)
            continue
        if mode.startswith("d"):
            path.mkdir()
        else:
            path.write_bytes(content.encode("latin-1"))
        path.chmod(int("".join("0" if letter == "-" else "1" for letter in mode[1:]), 2))
