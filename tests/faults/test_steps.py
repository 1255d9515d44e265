"""kill -9 just before a chosen step of an edit, an undo, a store or a migration."""

import os
import random
import shutil
import signal
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.faults.support import assert_sound
from tests.features.memory.support import database, found
from tests.harness import snapshot, tool_call, wait_until

pytestmark = pytest.mark.timeout(3600)

STEPPING = Path(__file__).with_name("stepping.py")
LEGACY = """
CREATE TABLE projects (id INTEGER PRIMARY KEY, name, created_at);
CREATE TABLE context (id INTEGER PRIMARY KEY, key, content, project_id, updated_at);
INSERT INTO projects VALUES (1, 'ws', NULL);
INSERT INTO context VALUES (1, 'hens', 'Feed at dawn', 1, NULL), (2, 'cows', 'Milk at dawn', 1, NULL);
"""


def stepping(site, number, prefix="", signal_name="SIGKILL"):
    return site.stdio(command=[sys.executable, STEPPING, site.root / "trace", signal_name, prefix, number])


def steps(site):
    return (site.root / "trace").read_text().splitlines()


def kill_in(site, call, number, prefix=""):
    server = stepping(site, number, prefix)
    with pytest.raises(EOFError):
        server.exchange(call)
    assert server.process.wait() == -signal.SIGKILL


def temporaries(site):
    return list(site.ws.rglob(".handyman-*"))


def kills(site, call, prepare, how_many):
    """Runs `call` on what `prepare` makes, and yields after each kill. The kills are at different steps."""

    def start_afresh():
        for folder in (site.ws, site.state):
            shutil.rmtree(folder, ignore_errors=True)
        site.ws.mkdir()
        prepare()

    start_afresh()
    server = stepping(site, 0)
    assert "isError" not in server.exchange(call)["result"]
    taken = steps(site)
    server.stop()
    # What comes before a commit is all one to a kill, so those steps have the last pick.
    numbers = random.Random(1).sample(range(1, len(taken) + 1), len(taken))
    numbers.sort(key=lambda number: not taken[number - 1].startswith(("os.", "COMMIT")))
    for number in numbers[:how_many]:
        start_afresh()
        kill_in(site, call, number)
        yield
        assert_sound(site)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("write_file", {"path": "other", "content": ""}), ("undo_edit", {})],
    ids=["edit", "undo"],
)
def test_what_a_kill_before_the_rename_leaves_goes_with_the_next_change(site, tool, arguments):
    site.write("d/f", "old")
    site.write("d/.handyman-0123456789ab.tmp", "the user's")
    before = snapshot(site.ws / "d")
    kill_in(site, tool_call("write_file", {"path": "d/f", "content": "new"}), 1, "os.rename")
    assert len(temporaries(site)) == 2
    site.stdio().ok(tool, **arguments)
    assert snapshot(site.ws / "d") == before
    assert list(site.state.glob("*/writing/*")) == []


def test_a_leftover_does_not_move_with_its_folder(site):
    kill_in(site, tool_call("write_file", {"path": "d/f", "content": "new"}), 1, "os.rename")
    assert temporaries(site)
    site.stdio().ok("move_workspace_file", src="d", dst="e")
    assert os.listdir(site.ws / "e") == []


def test_a_leftover_is_not_followed_out_of_the_workspace(site):
    kill_in(site, tool_call("write_file", {"path": "d/f", "content": "new"}), 1, "os.rename")
    (site.ws / "d").rename(site.out / "d")
    (site.ws / "d").symlink_to(site.out / "d")
    site.stdio().ok("write_file", path="other", content="")
    assert len(os.listdir(site.out / "d")) == 1


def test_a_live_writers_temporary_file_is_left_alone(site, server):
    paused = stepping(site, 1, "os.rename", "SIGSTOP")
    paused.send(tool_call("write_file", {"path": "f", "content": "new"}))
    try:
        wait_until(lambda: "(stopped)" in Path(f"/proc/{paused.process.pid}/status").read_text())
        server.ok("write_file", path="other", content="")
        assert temporaries(site)
    finally:
        paused.process.send_signal(signal.SIGCONT)
    assert "isError" not in paused.receive(1)["result"]
    assert (site.read("f"), temporaries(site)) == (b"new", [])


def furnish(site):
    site.write("d/a", "one\n").chmod(0o750)
    site.write("d/b", "two\n")
    (site.ws / "d/link").symlink_to("a")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("replace_in_file", {"path": "d/a", "old_text": "one", "new_text": "1"}),
        ("move_workspace_file", {"src": "d", "dst": "new/e"}),
    ],
    ids=["replace", "move"],
)
def test_an_edit_that_is_cut_short_can_be_undone(site, scale, tool, arguments):
    furnish(site)
    before = snapshot(site.ws)
    for _ in kills(site, tool_call(tool, arguments), lambda: furnish(site), scale(2, 20)):
        assert {b"one\n", b"1\n"} & {content for _, content in snapshot(site.ws).values()}
        site.cli("call", "undo_edit")
        assert snapshot(site.ws) == before


def test_an_undo_that_is_cut_short_can_be_repeated(site, scale):
    def remove():
        furnish(site)
        assert site.cli("call", "remove_directory", '{"path": "d", "recursive": true}').returncode == 0

    furnish(site)
    before = snapshot(site.ws)
    for _ in kills(site, tool_call("undo_edit"), remove, scale(2, 20)):
        site.cli("call", "undo_edit")
        assert snapshot(site.ws) == before


def test_a_note_that_is_cut_short_is_the_old_one_or_the_new_one(site, scale):
    def store():
        assert site.cli("call", "store_context", '{"key": "k", "content": "before"}').returncode == 0

    for _ in kills(site, tool_call("store_context", {"key": "k", "content": "after"}), store, scale(2, 20)):
        server = site.stdio()
        word = server.ok("query_context", key="k").split()[-1]
        assert {w: found(server, w) for w in ("before", "after")} == {"before": [], "after": [], word: ["k"]}
        assert word in ("before", "after")
        server.stop()


def test_a_migration_that_is_cut_short_keeps_every_row(site, scale):
    def make_legacy():
        database(site).parent.mkdir()
        with closing(sqlite3.connect(database(site))) as db:
            db.executescript(LEGACY)

    for _ in kills(site, tool_call("query_context"), make_legacy, scale(3, 50)):
        server = site.stdio()
        assert sorted(found(server, "dawn")) == ["cows", "hens"]
        server.stop()


def test_databases_that_are_cut_short_as_they_are_made_can_be_used(site, scale):
    call = tool_call("store_context", {"key": "first", "content": "x"})
    for _ in kills(site, call, lambda: None, scale(2, 20)):
        server = site.stdio()
        server.ok("store_context", key="next", content="kept")
        assert found(server, "kept") == ["next"]
        server.stop()


def test_what_a_killed_adoption_has_half_copied_goes(site):
    database(site).parent.mkdir()
    with closing(sqlite3.connect(database(site))) as db:
        db.executescript(LEGACY)
    kill_in(site, tool_call("query_context"), 1, "os.rename")
    [leftover] = site.state.glob("*/backups/legacy-*.partial")
    leftover.rename(leftover.with_name("legacy-20260101-000000.partial"))
    site.stdio().ok("query_context")
    assert list(site.state.glob("*/backups/legacy-*.partial*")) == []


def test_a_reset_also_removes_the_key_that_a_killed_save_has_left(site):
    def holders():
        return [path for path in site.state.rglob("*settings*") if b"k" * 20 in path.read_bytes()]

    kill_in(
        site, tool_call("update_server_settings", {"settings": {"ollama_api_key": "k" * 20}}), 1, "os.rename"
    )
    assert holders()
    site.stdio().ok("reset_server_settings")
    assert holders() == []


@pytest.mark.parametrize("branch_moved", [True, False])
def test_the_next_git_tool_settles_a_checkpoint_that_was_killed_with_the_index_locked(site, branch_moved):
    site.git("init")
    site.write("a", "x")
    # This writes the sandbox's own files, so that the only rename left is that of the index.
    site.stdio().ok("git_status_diff")
    kill_in(site, tool_call("git_commit_checkpoint", {"message": "first"}), 1, "os.rename")
    assert (site.ws / ".git/index.lock").exists()
    if not branch_moved:
        site.git("update-ref", "-d", "HEAD")
    site.stdio().ok("git_status_diff")
    assert site.git("status", "--short") == ("" if branch_moved else "?? a\n")
    assert [*site.ws.glob(".git/*.lock"), *site.state.glob("*/git/*")] == []


def test_the_lock_of_another_git_is_not_taken_for_a_killed_checkpoints(site):
    site.git("init")
    site.write("a", "x")
    site.stdio().ok("git_status_diff")
    kill_in(site, tool_call("git_commit_checkpoint", {"message": "first"}), 1, "os.rename")
    lock = site.write(".git/index.lock", site.read(".git/index.lock"))
    site.stdio().ok("git_status_diff")
    assert lock.exists()


def test_a_checkpoint_leaves_out_what_a_killed_edit_has_left(site):
    site.git("init")
    site.write("src/a", "x")
    kill_in(site, tool_call("write_file", {"path": "src/a", "content": "y"}), 1, "os.rename")
    assert temporaries(site)
    site.stdio().ok("git_commit_checkpoint", message="first")
    assert site.git("ls-files") == "src/a\n"
