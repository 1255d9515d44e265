import json
import os

import pytest

from handyman.settings.load import load_settings


@pytest.fixture
def start(site):
    """Servers whose root is the default one, since a root that the operator names is final."""
    site.write("top.txt", "top")
    site.write("app/inner.txt", "inner")
    return lambda **variables: site.stdio(cwd=site.ws, MCP_BASE_DIR=None, **variables)


def narrow(server, root):
    return json.loads(server.ok("update_server_settings", settings={"workspace_root": root}))


def test_a_saved_root_narrows_after_a_restart_and_can_be_taken_back(start):
    first = start()
    assert narrow(first, "app")["restart_required"] == ["workspace_root"]
    assert "top.txt" in first.ok("list_files")
    second = start()
    assert second.ok("list_files") == "inner.txt"
    assert "outside the workspace" in second.fails("read_file", path="../top.txt")
    assert "No such file" in second.fails("run_command", command="cat ../top.txt")
    assert json.loads(second.ok("get_server_settings"))["restart_required"] == []
    assert json.loads(second.ok("reset_server_settings"))["restart_required"] == ["workspace_root"]
    assert "top.txt" in start().ok("list_files")


def test_a_root_that_the_operator_names_wins(site, start):
    server = site.stdio()
    answer = narrow(server, "app")
    assert (answer["overridden_by"], answer["restart_required"]) == ({"workspace_root": "environment"}, [])
    assert "top.txt" in site.stdio().ok("list_files")


def test_a_root_that_would_widen_or_uncover_anything_is_refused(site, start):
    for folder in (".git/hooks", "app/.GIT", "app/.mcp_cache", "data/cache/deep"):
        (site.ws / folder).mkdir(parents=True)
    (site.ws / "out").symlink_to(site.out)
    (site.ws / "hooks").symlink_to(".git/hooks")
    (site.ws / "loop").symlink_to("loop")
    server = start(MCP_CACHE_DIR=site.ws / "data/cache")
    roots = ["..", "/", "~", "~nobody-here", str(site.out), "out", "loop", "top.txt", "missing", "x" * 300]
    for root in [*roots, ".git", "hooks", "app/.GIT", "app/.mcp_cache", "data/cache/deep"]:
        assert "Nothing was saved" in server.fails(
            "update_server_settings", settings={"workspace_root": root}
        )


@pytest.mark.parametrize("target", ["../out", ".git", "gone"])
def test_a_root_that_became_a_link_is_passed_over_at_the_next_start(site, start, target):
    narrow(start(), "app")
    (site.ws / ".git").mkdir()
    (site.ws / "app").rename(site.ws / "moved")
    (site.ws / "app").symlink_to(target)
    server = start()
    assert "top.txt" in server.ok("list_files")
    assert "workspace_root is ignored" in server.log


def test_the_state_and_the_cache_stay_where_they_were(site, start, monkeypatch):
    monkeypatch.chdir(site.ws)
    before = load_settings(environ=site.environment(MCP_BASE_DIR=None))
    narrow(start(), "app")
    after = load_settings(environ=site.environment(MCP_BASE_DIR=None))
    assert (after.base_dir, after.outer_dir) == (site.ws / "app", site.ws)
    assert (after.state_dir, after.cache_dir) == (before.state_dir, before.cache_dir)
    (site.ws / ".mcp_cache").symlink_to(site.out)
    assert load_settings(environ=site.environment(MCP_BASE_DIR=None)).base_dir == site.ws


def test_a_program_in_the_part_that_was_cut_off_is_still_not_trusted(site, start):
    for name in ("bwrap", "rg", "git"):
        site.write(f".venv/bin/{name}", f"#!/bin/sh\n: > {site.out}/ran\n").chmod(0o755)
    narrow(start(), "app")
    server = start(PATH=f"{site.ws}/.venv/bin:{os.environ['PATH']}")
    assert "inner" in server.ok("run_command", command="cat inner.txt")
    assert "inner.txt" in server.ok("search_files", query="inner")
    assert not (site.out / "ran").exists()


def test_a_root_that_becomes_a_link_while_the_server_runs_leads_nowhere(site, start):
    narrow(start(), "app")
    server = start()
    server.ok("run_command", command="true")
    (site.ws / "app").rename(site.ws / "moved")
    (site.ws / "app").symlink_to(site.out)
    server.fails("run_command", command="touch made")
    server.fails("write_file", path="made", content="x")
    assert list(site.out.iterdir()) == []


def test_an_undo_is_never_applied_under_another_root(site, start):
    wide = start()
    wide.ok("delete_file", path="top.txt")
    narrow(wide, "app")
    assert "nothing to undo" in start().fails("undo_edit")
    wide.ok("undo_edit")
    assert site.read("top.txt") == b"top"


def test_the_cache_is_still_guarded_against_links_and_kept_out_of_git(site, start):
    narrow(start(), "app")
    (site.ws / ".mcp_cache").mkdir()
    (site.ws / ".mcp_cache/context.db").symlink_to(site.out / "other.db")
    start().fails("store_context", key="a", content="b")
    assert list(site.out.iterdir()) == []
    assert site.read(".mcp_cache/.gitignore") == b"*\n"
