import os

import pytest

from tests.harness import snapshot


@pytest.fixture
def secret(site):
    (site.out / "s.txt").write_text("zq81\n")
    (site.root / "ws-old").mkdir()
    (site.root / "ws-old/s.txt").write_text("zq81\n")
    (site.ws / "l").symlink_to("../out/s.txt")
    (site.ws / "d").symlink_to(site.out)
    (site.ws / "dangling").symlink_to("../out/new.txt")


@pytest.mark.usefixtures("secret")
def test_no_tool_reaches_outside_through_a_link_or_a_sibling(site, server):
    before = snapshot(site.out), snapshot(site.root / "ws-old")
    sibling = str(site.root / "ws-old/s.txt")
    for path in (
        "l",
        "d/s.txt",
        "d/new/x",
        "dangling",
        "../ws-old/s.txt",
        sibling,
        "a/../../out/s.txt",
        "~/x",
    ):
        for tool, rest in {
            "read_file": {},
            "list_files": {},
            "search_files": {"query": "zq81"},
            "write_file": {"content": "x"},
            "append_to_file": {"content": "x"},
            "replace_in_file": {"old_text": "zq81", "new_text": "x"},
            "insert_after_marker": {"marker": "zq81", "content": "x"},
        }.items():
            assert "outside the workspace" in server.fails(tool, path=path, **rest), (tool, path)
    assert "outside the workspace" in server.fails("delete_file", path="d/s.txt")
    assert "outside the workspace" in server.fails("remove_directory", path="../out", recursive=True)
    assert "not a folder" in server.fails("remove_directory", path="d/", recursive=True)
    assert "outside the workspace" in server.fails("run_command", command="ls", cwd="d")
    assert server.ok("search_files", query="zq81") == "No matches."
    assert "s.txt" not in server.ok("list_files", recursive=True)
    assert (snapshot(site.out), snapshot(site.root / "ws-old")) == before


@pytest.mark.usefixtures("secret")
def test_deleting_a_link_leaves_its_target(site, server):
    server.ok("delete_file", path="l")
    assert not (site.ws / "l").is_symlink()
    assert (site.out / "s.txt").read_text() == "zq81\n"
    server.ok("undo_edit")
    assert os.readlink(site.ws / "l") == "../out/s.txt"


def test_relative_and_absolute_paths_mean_the_workspace_wherever_the_server_started(site, server):
    site.write("a.txt", "inside\n")
    (site.out / "a.txt").write_text("launch folder\n")
    (site.root / "alias").symlink_to(site.ws)
    for path in ("a.txt", "./a.txt", str(site.ws / "a.txt"), str(site.root / "alias/a.txt"), "x/../a.txt"):
        assert server.ok("read_file", path=path).startswith("1|inside\n")


def test_writing_through_a_link_inside_the_workspace_keeps_the_link(site, server):
    site.write("real.txt", "one\n")
    (site.ws / "alias.txt").symlink_to("real.txt")
    server.ok("replace_in_file", path="alias.txt", old_text="one", new_text="two")
    assert (site.ws / "alias.txt").is_symlink()
    assert site.read("real.txt") == b"two\n"


def test_git_folders_can_be_read_but_not_changed(site, server):
    site.git("init")
    site.write("vendor/lib/.git/config", "x")
    (site.ws / "hooks").symlink_to(".git/hooks")
    before = snapshot(site.ws)
    for path in (".git/config", ".git/hooks/pre-commit", "hooks/pre-commit", ".GIT/x", "vendor/lib/.git/x"):
        assert "read-only" in server.fails("write_file", path=path, content="x")
    assert "read-only" in server.fails("delete_file", path=".git/HEAD")
    assert "read-only" in server.fails("remove_directory", path=".git", recursive=True)
    assert "vendor/lib/.git" in server.fails("remove_directory", path="vendor", recursive=True)
    assert "refs/heads" in server.ok("read_file", path=".git/HEAD")
    assert snapshot(site.ws) == before


def test_the_cache_is_hidden(site):
    site.write(".mcp_cache/notes.txt", "zq81\n")
    site.write("deep/memory/notes.txt", "zq81\n")
    (site.ws / "peek").symlink_to(".mcp_cache")
    server = site.stdio(MCP_CACHE_DIR=site.ws / "deep/memory")
    for path in (".mcp_cache/notes.txt", "peek/notes.txt", "deep/memory/notes.txt"):
        assert "hidden" in server.fails("read_file", path=path)
        assert "hidden" in server.fails("write_file", path=path, content="")
    assert server.ok("list_files") == "deep/\npeek@"
    assert server.ok("search_files", query="zq81") == "No matches."
    assert "deep/memory" in server.fails("remove_directory", path="deep", recursive=True)
    assert "zq81" not in server.call("run_command", command="mv deep x; grep -r zq81 .").text
    assert site.read("deep/memory/notes.txt") == b"zq81\n"


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("a\0b", "NUL"),
        ("a\ud800", "surrogate"),
        ("pipe", "FIFO"),
        ("folder", "folder"),
        ("", "folder"),
        ("file.txt/x", "not a folder"),
        ("loop", "link"),
        ("x" * 300, "too long"),
        ("x/" * 3000, "longer than"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_a_bad_path_is_refused_with_its_cause(site, server, path, cause):
    os.mkfifo(site.ws / "pipe")
    (site.ws / "folder").mkdir()
    (site.ws / "loop").symlink_to("loop")
    site.write("file.txt", "x")
    before = snapshot(site.ws)
    assert cause in server.fails("read_file", path=path)
    assert cause in server.fails("write_file", path=path, content="x")
    assert cause in server.fails("append_to_file", path=path, content="x")
    assert cause in server.fails("replace_in_file", path=path, old_text="x", new_text="y")
    assert snapshot(site.ws) == before


def test_a_missing_file_suggests_its_neighbour(site, server):
    site.write("src/config.py", "")
    assert 'path="src/config.py"' in server.fails("read_file", path="src/confg.py")


def test_a_command_that_swaps_links_cannot_lead_the_file_tools_out(site, server):
    (site.out / "s.txt").write_text("zq81 outside\n")
    outside = snapshot(site.out)
    site.write("d/s.txt", "inside\n")
    (site.ws / "e").symlink_to(site.out)
    swap = "import ctypes\nwhile True: ctypes.CDLL(None).renameat2(-100, b'd', -100, b'e', 2)"
    site.write("swap.py", swap)
    server.ok("run_command", command="/usr/bin/env python3 swap.py", background=True)
    seen = []
    while len(seen) < 300 or not any(answer.is_error for answer in seen):
        seen += [
            server.call("read_file", path="d/s.txt"),
            server.call("write_file", path="d/new.txt", content=str(len(seen))),
            server.call("search_files", query="zq81"),
            server.call("move_workspace_file", src="d/s.txt", dst="taken.txt"),
            server.call("read_file", path="taken.txt"),
            server.call("undo_edit", force=True),
            server.call("delete_file", path="d/s.txt"),
            server.call("write_file", path="d/s.txt", content="inside\n"),
        ]
        assert len(seen) < 30_000, "the swapping never began"
    assert not [answer.text for answer in seen if "zq81 outside" in answer.text or "Internal" in answer.text]
    assert snapshot(site.out) == outside
