"""The files that a release wrote are found where it left them, and open whole."""

import json
import sqlite3
import time
from contextlib import closing

import pytest

from tests.release import interface
from tests.release.recorded import Places, digest, plant, projected, tree

FILE_EDITS = ["replace_in_file", "write_file", "delete_file", "remove_directory", "move_workspace_file"]


@pytest.fixture
def places(site, release):
    """A workspace and a state folder as the release left them a day ago, but without the memory's backup."""
    places = Places(site)
    plant(places.workspace, release.load("workspace.json")["last"])
    for name in ("context.db", "journal.db", "calls.db"):
        release.unpack(name, places.databases[name])
    # The journal drops edits after 30 days. The calls move with it, since a time ties a call to its edit.
    with closing(sqlite3.connect(places.databases["journal.db"])) as db, db:
        age = int(time.time() - 86400 - db.execute("SELECT max(time) FROM edits").fetchone()[0])
        db.execute("UPDATE edits SET time = time + ?", [age])
    with closing(sqlite3.connect(places.databases["calls.db"])) as db, db:
        db.execute("UPDATE calls SET started = started + :age, ended = ended + :age", {"age": age})
    return places


@pytest.fixture
def server(site, places):
    return site.stdio(MCP_BASE_DIR=places.workspace)


def edit_by(release, tool):
    """Return the id of the edit that the release made with this tool."""
    (edit_id,) = (
        i for call in release.load("calls.json").values() if call["tool"] == tool for i in call["edits"]
    )
    return str(edit_id)


def assert_memory(site, workspace, released):
    """Check that the workspace's memory holds exactly the entries of an export."""
    done = site.cli("export", MCP_BASE_DIR=workspace)
    assert done.returncode == 0, done.stderr
    lists = {kind: entries for kind, entries in released.items() if isinstance(entries, list)}
    assert all(lists.values())
    assert projected(json.loads(done.stdout), lists) == lists


def test_the_memory_holds_every_entry(site, release, places):
    assert_memory(site, places.workspace, release.load("export.json"))


def test_the_memory_is_searchable_and_its_aliases_and_links_work(server):
    for keyword, project, found in [
        ("What did we pick?", "", "SQLite"),
        ("parse config", "", "parseConfig"),
        ("lodz", "", "The café in Łódź opens at nine. 🙂"),
        ("支店", "shops", "東京の支店"),
        ("C++", "*", "The till needs"),
    ]:
        assert found in server.ok("query_context", keyword=keyword, project=project)
    assert "to be cleared" not in server.ok("query_context", keyword="zeppelin")
    assert "We picked SQLite" in server.ok("query_context", key="db")
    assert "Crème is misspelt" in server.ok("query_issues", query="receipt")
    assert "Print UTF-8" in server.ok("search_project_changes", query="encoder")
    assert "Print UTF-8" in server.ok("get_issue_details", key="bug-1")
    assert "Drawer jams" in server.ok("get_change_history", change_key="drawer", project="till")
    assert server.ok("recall_memory", key="größe") == "Maß 42"


def test_the_memory_takes_new_entries_beside_the_old(server):
    server.ok("store_context", key="db", content="We moved to Postgres.")
    assert "Postgres" in server.ok("query_context", key="storage")
    assert "We picked" not in server.ok("query_context", keyword="SQLite")
    server.ok("add_project_change", key="later", change_type="feature", summary="Speeds up bug-2")
    assert "Speeds up" in server.ok("get_issue_details", key="bug-2")


def test_a_deleted_memory_comes_back_from_the_releases_backup(site, release, places):
    places.databases["context.db"].unlink()
    release.unpack("backup.db", places.databases["backup.db"])
    assert_memory(site, places.workspace, release.load("export.json"))


@pytest.mark.parametrize("name", ["export.json", "backup.db"])
def test_an_export_and_a_backup_are_imported_whole(site, release, name):
    release.unpack("backup.db", site.out / "backup.db")
    (site.out / "export.json").write_bytes((release.folder / "export.json").read_bytes())
    done = site.cli("import", name)
    assert done.returncode == 0, done.stderr
    assert_memory(site, site.ws, release.load("export.json"))


def test_every_edit_is_undone_in_turn_with_its_bytes_and_modes(site, release, places, server):
    trees = release.load("workspace.json")
    # The release's last edit is undone already, so an undo without an id starts at the one before it.
    for tool in ["update_issue_status", "clear_context", *reversed(FILE_EDITS)]:
        assert tool in server.ok("undo_edit")
        assert tree(places.workspace) == trees[f"before {tool}"], tool
    assert "zeppelin" in server.ok("query_context", keyword="cleared")
    assert_memory(site, places.workspace, release.load("export_before_edits.json"))


def test_an_edit_and_an_undo_are_undone_by_the_ids_that_the_release_gave(release, places, server):
    server.ok("undo_edit", edit_id=edit_by(release, "undo_edit"))
    assert tree(places.workspace) == release.load("workspace.json")["before undo_edit"]
    server.ok("undo_edit", edit_id=edit_by(release, "delete_file"))
    assert tree(places.workspace)["run.sh"] == ["-rwxr-xr-x", "#!/bin/sh\necho open\n"]


def test_a_workspace_that_a_saved_setting_narrows_finds_its_own_journal(site, release, places):
    inner, trees = places.workspace / "inner", release.load("workspace.json")
    plant(inner, trees["last"])
    places.databases["journal.db"].rename(places.state / f"journal-{digest(inner)[:12]}.db")
    places.settings.write_text('{"workspace_root": "inner"}')
    # A saved root applies only when the workspace is the current folder by default.
    server = site.stdio(cwd=places.workspace, MCP_BASE_DIR=None)
    server.ok("undo_edit", edit_id=edit_by(release, "move_workspace_file"))
    assert tree(inner) == trees["before move_workspace_file"]


def test_the_dashboard_shows_every_logged_call_with_its_edits(site, release, places):
    shown = interface.logged_calls(site.http(MCP_BASE_DIR=places.workspace))
    assert list(shown.items()) == list(release.load("calls.json").items())


def test_saved_settings_are_in_effect(site, release, places):
    places.settings.write_bytes((release.folder / "server_settings.json").read_bytes())
    saved = release.load("server_settings.json")
    server = site.stdio("--toolbox", interface.PROBE, MCP_BASE_DIR=places.workspace)
    assert projected(json.loads(server.ok("show_settings")), saved) == saved
    sources = json.loads(server.ok("get_server_settings"))["sources"]
    assert projected(sources, saved) == dict.fromkeys(saved, "saved")
