import os
import random
import signal

from tests.harness import snapshot, tool_call, wait_until
from tests.workspace.support import journal

MIB = 1024 * 1024


def test_repeated_undo_walks_back_through_every_tool_after_a_restart(site, server):
    site.write("a.txt", b"\xef\xbb\xbfone\r\ntwo").chmod(0o640)
    site.write("tree/sub/run.sh", b"\0\xff" * MIB).chmod(0o755)
    (site.ws / "tree/empty").mkdir(mode=0o700)
    (site.ws / "tree/link").symlink_to(site.out)
    os.mkfifo(site.ws / "tree/pipe")
    states = []
    for tool, arguments in [
        ("write_file", {"path": "new/deep/b.txt", "content": "b"}),
        ("replace_in_file", {"path": "a.txt", "old_text": "one", "new_text": "1"}),
        ("append_to_file", {"path": "a.txt", "content": "\nthree"}),
        ("insert_after_marker", {"path": "a.txt", "marker": "two", "content": "x"}),
        ("write_file", {"path": "a.txt", "content": "all new"}),
        ("delete_file", {"path": "a.txt"}),
        ("remove_directory", {"path": "tree", "recursive": True}),
    ]:
        states.append(snapshot(site.ws))
        server.ok(tool, **arguments)
    assert not (site.ws / "tree").exists()
    server.stop(signal.SIGKILL)
    again = site.stdio()
    for state in reversed(states):
        again.ok("undo_edit")
        assert snapshot(site.ws) == state
    assert "nothing to undo" in again.fails("undo_edit")


def test_an_undo_can_be_undone_by_its_id(site, server):
    server.ok("write_file", path="f", content="1")
    server.ok("write_file", path="f", content="2")
    assert server.ok("undo_edit", edit_id="2") == "Undid edit 2 (write_file f). To redo it, undo edit 3."
    server.ok("undo_edit", edit_id=3.0)
    assert site.read("f") == b"2"
    assert server.ok("undo_edit").startswith("Undid edit 2 ")
    assert site.read("f") == b"1"


def test_a_later_change_is_not_overwritten_unless_forced_and_even_then_is_kept(site, server):
    site.write("f", "original")
    server.ok("write_file", path="f", content="model")
    site.write("f", "user")
    assert "force" in server.fails("undo_edit")
    assert site.read("f") == b"user"
    server.ok("undo_edit", force=True)
    assert site.read("f") == b"original"
    server.ok("undo_edit", edit_id="2")
    assert site.read("f") == b"user"


def test_undoing_a_creation_spares_what_was_put_beside_it(site, server):
    server.ok("write_file", path="d/f", content="x")
    site.write("d/mine", "user")
    assert "Left in place, as a folder that is not empty: d." in server.ok("undo_edit")
    assert os.listdir(site.ws / "d") == ["mine"]


def test_a_forced_undo_that_finds_a_full_folder_says_that_it_changed_nothing(site, server):
    server.ok("write_file", path="f", content="x")
    (site.ws / "f").unlink()
    site.write("f/mine", "user")
    answer = server.ok("undo_edit", force=True)
    assert answer.startswith("Nothing was changed") and "not empty: f." in answer
    assert site.read("f/mine") == b"user"


def test_an_edit_that_cannot_be_undone_is_named_with_the_way_past_it(site, server):
    server.ok("write_file", path="earlier", content="x")
    site.write("d/f", "x")
    server.ok("delete_file", path="d/f")
    (site.ws / "d").rmdir()
    site.write("d", "a file now")
    answer = server.fails("undo_edit")
    assert "edit 2 (delete_file d/f)" in answer and "edit_id=1" in answer
    server.ok("undo_edit", edit_id="1")
    assert "edit_id" not in server.fails("undo_edit")
    assert os.listdir(site.ws) == ["d"]


def test_undo_does_not_follow_a_link_that_took_a_folders_place(site, server):
    site.write("d/f", "x")
    server.ok("delete_file", path="d/f")
    (site.ws / "d").rmdir()
    (site.ws / "d").symlink_to(site.out)
    server.fails("undo_edit", force=True)
    assert os.listdir(site.out) == []


def test_edits_are_listed_newest_first_and_by_path(site, server):
    for path in ("a", "d/b", "d2"):
        server.ok("write_file", path=path, content="x")
    server.ok("undo_edit", edit_id="1")

    def listed(**arguments):
        return [
            (row.split()[0], *row.split()[3:]) for row in server.ok("list_edits", **arguments).split("\n")
        ]

    assert [row[0] for row in listed()] == ["4:", "3:", "2:", "1:"]
    assert listed()[-1] == ("1:", "write_file", "a", "(undone)")
    assert listed(path="d") == [("2:", "write_file", "d/b")]
    assert "older edits" in server.ok("list_edits", limit=1)
    assert "list_edits" in server.fails("undo_edit", edit_id="99")
    assert "list_edits" in server.fails("undo_edit", edit_id="last one")


def test_appends_to_a_large_file_share_its_content_and_push_nothing_out(site, server):
    log = random.Random(1).randbytes(MIB).hex().encode()
    site.write("log", log)
    site.write("precious", "mine")
    server.ok("delete_file", path="precious")
    with journal(site) as db:
        db.execute("UPDATE total SET size = size + ?", (509 * MIB,))
    for _ in range(11):
        server.ok("append_to_file", path="log", content="line\n")
    assert next(site.state.glob("*/journal.db")).stat().st_size < 3 * MIB
    server.ok("undo_edit", edit_id="1")
    assert site.read("precious") == b"mine"
    server.ok("undo_edit", edit_id="2", force=True)
    assert site.read("log") == log


def test_shared_content_stays_until_the_last_edit_that_needs_it_goes(site, server):
    for name in "ab":
        site.write(name, "same")
        server.ok("delete_file", path=name)

    def expire(last):
        with journal(site) as db:
            db.execute("UPDATE edits SET time = 0 WHERE id <= ?", (last,))
            server.ok("write_file", path=f"new{last}", content="x")
            return db.execute("SELECT (SELECT size FROM total), count(*) FROM pieces").fetchone()

    assert expire(1) == (4, 1)
    server.ok("undo_edit", edit_id="2")
    assert site.read("b") == b"same"
    assert expire(2) == (0, 0)


def test_a_removal_that_is_killed_halfway_can_be_undone(site, server):
    for number in range(3000):
        site.write(f"d/{number:04}", str(number))
    before = snapshot(site.ws)
    server.send(tool_call("remove_directory", {"path": "d", "recursive": True}))
    wait_until(lambda: not (site.ws / "d/2999").exists())
    server.stop(signal.SIGKILL)
    site.stdio().ok("undo_edit")
    assert snapshot(site.ws) == before


def test_without_a_usable_journal_nothing_is_changed_or_replaced(site, server):
    server.ok("write_file", path="f", content="1")
    server.stop()
    with journal(site) as db:
        db.execute("PRAGMA user_version = 99")
    assert "newer release" in site.stdio().fails("write_file", path="f", content="2")
    server = site.stdio()
    assert "newer release" in server.fails("store_context", key="k", content="v")
    assert "No note 'k'" in server.fails("query_context", key="k")
    server.stop()
    path = next(site.state.glob("*/journal.db"))
    path.write_bytes(b"not a database" * 100)
    assert "damaged" in site.stdio().fails("delete_file", path="f")
    assert path.read_bytes() == b"not a database" * 100
    assert site.read("f") == b"1"
