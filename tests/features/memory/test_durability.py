import asyncio
import itertools
import os
import shutil
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from handyman.features.memory.entries import Entries
from handyman.features.memory.model import NotFoundError
from handyman.features.memory.tracker import Issues
from handyman.runtime.database import Database
from handyman.services import Services
from handyman.settings.load import load_settings
from tests.features.memory.support import content, database, exported, found, sql, store
from tests.harness import snapshot, wait_until

# The columns that Handyman-MCP's tables have, with rows that its lack of constraints lets in.
LEGACY = """
CREATE TABLE projects (id INTEGER PRIMARY KEY AUTOINCREMENT, name, created_at);
CREATE TABLE project_aliases (id INTEGER PRIMARY KEY, project_id, alias_key, canonical_key);
CREATE TABLE context (id INTEGER PRIMARY KEY, key, content, project_id, updated_at);
CREATE TABLE project_changes (id INTEGER PRIMARY KEY, project_id, key, change_type, summary, created_at,
    updated_at);
CREATE TABLE project_change_details (id INTEGER PRIMARY KEY, change_id, step, date, details, files_changed,
    created_at);
CREATE TABLE issues (id INTEGER PRIMARY KEY, project_id, key, status, title, description, fixed_in_commit,
    created_at, updated_at);
CREATE TABLE issue_change_links (id INTEGER PRIMARY KEY, issue_id, change_id, linked_at);
CREATE VIRTUAL TABLE context_fts USING fts5(key, content);
CREATE TRIGGER indexing AFTER INSERT ON context
    BEGIN INSERT INTO context_fts VALUES (new.key, new.content); END;
CREATE VIEW named AS SELECT * FROM context JOIN projects ON projects.id = project_id;
INSERT INTO projects VALUES (1, 'farm', '2025-01-02 03:04:05'), (2, 'default', NULL);
INSERT INTO project_aliases VALUES (1, 1, 'ranch', 'farm'), (2, 1, 'birds', 'hens');
INSERT INTO context VALUES (1, 'hens', 'Feed them at dawn', 1, '2025-01-02 03:04:05'),
    (2, 'orphan', CAST(x'41ff' AS TEXT), 9, NULL), (3, 'loose', 'In no project', 2, NULL);
INSERT INTO project_changes VALUES (1, 1, 'fence', 'bugfix', 'Mended', '2025-01-02 03:04:05', NULL);
INSERT INTO project_change_details VALUES (1, 1, 'nailed', 'last spring', NULL, 'gate.txt', NULL),
    (2, 7, 'stray step', '2025-01-01', NULL, NULL, NULL);
INSERT INTO issues VALUES (1, 1, 'fox', 'open', 'A fox', NULL, NULL, NULL, NULL),
    (2, 1, 'fox', 'closed', 'Another fox', 'Twice', 'abc', NULL, NULL);
INSERT INTO issue_change_links VALUES (1, 2, 1, NULL);
"""


def make_legacy(path):
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as db:
        db.executescript(LEGACY)


def together(servers, work):
    for server in servers:
        server.tools()
    with ThreadPoolExecutor() as pool:
        return list(pool.map(work, itertools.count(), servers))


def backups(site):
    return sorted(site.state.glob("*/backups/context-????????.db"))


def test_two_servers_open_one_new_database_and_store_fifty_notes_each(site):
    together(
        [site.stdio(), site.stdio()], lambda n, server: store(server, {f"{n}-{i}": "x" for i in range(50)})
    )
    assert len(exported(site)["notes"]) == 100


def test_workspaces_that_share_a_memory_lose_no_version_of_a_note(site):
    servers = [
        site.stdio(MCP_BASE_DIR=base, MCP_CACHE_DIR=site.root / "cache") for base in (site.ws, site.out)
    ]

    def overwrite(number, server):
        for turn in range(20):
            server.ok("store_context", key="k", content=f"v{number}-{turn}", project="p")

    together(servers, overwrite)
    saved = "SELECT data FROM chunks JOIN pieces ON pieces.id = piece_id"
    replaced = [data for path in site.state.glob("*/journal.db") for (data,) in sql(path, saved)]
    assert len(set(replaced)) == len(replaced) == 39


def test_every_acknowledged_write_survives_kill_9(site):
    acknowledged = []

    def write(server, name):
        with suppress(EOFError, BrokenPipeError):
            for number in itertools.count():
                store(server, {f"{name}-{number}": "draft"})
                store(server, {f"{name}-{number}": f"final {name}x{number}"})
                acknowledged.append((f"{name}-{number}", f"{name}x{number}"))

    for turn in range(1, 4):
        server = site.stdio()
        with ThreadPoolExecutor() as pool:
            writers = [pool.submit(write, server, f"{name}{turn}") for name in "abc"]
            wait_until(lambda: len(acknowledged) >= 25 * turn or any(w.done() for w in writers))  # noqa: B023
            server.stop(signal.SIGKILL)
        for writer in writers:
            writer.result()
    server = site.stdio()
    assert len(acknowledged) >= 75
    for key, word in acknowledged:
        assert found(server, word)[0] == key
    assert sql(database(site), "PRAGMA integrity_check") == [("ok",)]


def test_a_legacy_database_is_backed_up_and_adopted_once_with_every_row(site):
    make_legacy(database(site))
    servers = [site.stdio() for _ in range(3)]
    answers = together(servers, lambda _, server: server.ok("query_context", key="birds", project="ranch"))
    assert all(
        "updated 2025-01-02\nMatched via: alias 'birds'\nFeed them at dawn" in text for text in answers
    )
    assert sum("was adopted" in text for text in answers) == 1
    (copy,) = site.state.glob("*/backups/legacy-*")
    assert sql(copy, "SELECT key FROM named") == [("hens",), ("loose",)]
    assert found(servers[0], "When do we feed them?", project="farm") == ["hens"]
    assert "- fence" in servers[0].ok("get_issue_details", key="fox~2", project="farm")
    everything = exported(site)
    assert [(n["project"], n["content"]) for n in everything["notes"][1:]] == [
        ("recovered-9", "A\ufffd"),
        ("old-default", "In no project"),
    ]
    assert [issue["title"] for issue in everything["issues"]] == ["A fox", "Another fox"]
    assert [step["step"] for c in everything["changes"] for step in c["steps"]] == ["nailed", "stray step"]
    assert sql(database(site), "PRAGMA foreign_key_check") == []


def test_the_export_of_an_adopted_database_can_be_imported(site):
    make_legacy(site.out / "old.db")
    assert "Imported 3 notes, 2 issues, 2 changes, 2 steps." in site.cli("import", "old.db").stdout
    site.cli("export", "all.json")
    assert site.cli("import", "all.json", MCP_CACHE_DIR=site.root / "other").returncode == 0
    assert exported(site, MCP_CACHE_DIR=site.root / "other") == exported(site)


@pytest.mark.parametrize(("harm", "message"), [("junk", "is damaged"), ("newer", "newer release")])
def test_a_database_that_cannot_be_used_is_left_alone_and_so_is_its_backup(site, harm, message):
    site.cli("call", "store_context", '{"key": "k", "content": "precious"}')
    if harm == "junk":
        database(site).write_bytes(b"junk" * 2000)
    else:
        sql(database(site), "PRAGMA user_version = 99")
    before = [path.read_bytes() for path in (database(site), *backups(site))]
    server = site.stdio()
    assert message in server.fails("store_context", key="a", content="b")
    assert message in server.fails("query_context")
    assert message in server.request("resources/list")["error"]["message"]
    server.ok("write_file", path="file", content="other tools work")
    assert [path.read_bytes() for path in (database(site), *backups(site))] == before
    database(site).rename(site.out / "aside.db")
    assert content(server, "k").startswith("precious\n[context.db was missing, and was restored")


@pytest.mark.parametrize("remove", [lambda db: shutil.rmtree(db.parent), os.unlink], ids=["folder", "file"])
def test_a_database_deleted_under_running_servers_is_restored(site, server, remove):
    other = site.stdio()
    store(server, {"k": "precious"})
    assert found(other, "precious") == ["k"]
    wait_until(lambda: backups(site))
    remove(database(site))
    assert "restored from its backup" in server.ok("store_context", key="later", content="precious too")
    assert found(other, "precious") == ["k", "later"]
    assert (site.ws / ".mcp_cache/.gitignore").exists()


def test_the_last_backup_of_an_earlier_day_is_kept(site):
    site.cli("call", "store_context", '{"key": "old", "content": "x"}')
    (backup,) = backups(site)
    os.utime(backup, (0, 0))
    site.cli("call", "clear_context", '{"key": "old"}')
    assert sql(backup, "SELECT key FROM notes") == []
    assert "Imported 1 note," in site.cli("import", backup.with_suffix(".earlier.db")).stdout


@pytest.mark.parametrize("name", ["", "context.db", "context.db-wal", "context.db-shm", "context.db-journal"])
def test_nothing_is_written_through_a_link_that_a_clone_brought(site, server, name):
    (site.out / "victim").write_bytes(b"")
    link = site.ws / ".mcp_cache" / name
    link.parent.mkdir(exist_ok=True)
    before = snapshot(site.out)
    for target in ("victim", "absent") if name else (".",):
        link.symlink_to(site.out / target)
        assert "Ask the user to remove it" in server.fails("store_context", key="k", content="v")
        assert snapshot(site.out) == before
        link.unlink()
    store(server, {"k": "v"})


def test_nothing_is_written_through_a_hard_link(site, server):
    (site.out / "victim").write_bytes(b"")
    database(site).parent.mkdir()
    os.link(site.out / "victim", database(site))
    assert "hard link" in server.fails("store_context", key="k", content="v")
    assert (site.out / "victim").read_bytes() == b""


def test_a_narrowed_workspace_does_not_make_a_link_trusted(site):
    site.write("inner/file", "")
    saved = site.root / "saved.json"
    saved.write_text('{"workspace_root": "inner"}')
    database(site).parent.mkdir()
    database(site).symlink_to(site.out / "victim")
    server = site.stdio(cwd=site.ws, MCP_BASE_DIR=None, OLLAMADEV_SETTINGS_FILE=saved)
    assert "inner" not in server.ok("list_files")
    assert "symbolic link" in server.fails("store_context", key="k", content="v")
    assert snapshot(site.out) == {}


def test_a_move_that_another_workspace_beats_does_not_bring_the_issue_back(site, monkeypatch):
    cache = site.root / "cache"
    other = site.stdio(MCP_BASE_DIR=site.out, MCP_CACHE_DIR=cache)
    other.ok("store_issue", key="i", title="t", project="a")
    services = Services(load_settings(environ=site.environment(MCP_BASE_DIR=site.ws, MCP_CACHE_DIR=cache)))
    entries = services.use(Entries)

    def beaten(changes):
        monkeypatch.undo()
        other.ok("update_issue_project", key="i", project="a", new_project="b")
        entries.write(changes)

    monkeypatch.setattr(entries, "write", beaten)
    with pytest.raises(NotFoundError):
        services.use(Issues).move("i", "c", "a")
    assert other.ok("list_issues", project="*") == "i (project b) [open] t"
    asyncio.run(services.aclose())


def test_a_write_after_one_that_did_not_wait_for_the_disk_waits_again(tmp_path):
    database, levels = Database(tmp_path / "a.db", []), []
    for synced in (True, False, False, True):
        with database.write(synced=synced) as db:
            levels.append(db.execute("PRAGMA synchronous").fetchone()[0])
    database.close()
    assert levels == [2, 1, 1, 2]
