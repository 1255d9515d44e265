import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handyman.settings.git_config import format_config, listed_config, parse_config

VALUES = st.text(' \t\n"\\#;=[]abné', max_size=8)
BY_HAND = """\ufeff# [core] worktree = no\r
[Core] WorkTree = ../a b ; why\r
\tname = one\\\r
two "#" three\\t
[core "Sub \\" ]"]
worktree=other
[remote.origin]
; url = no
url =
"""


def as_git_reads(site, path):
    return listed_config(site.git("config", "--file", path, "--null", "--list").split("\0")[:-1])


def test_a_config_in_free_form_is_read_as_git_reads_it(site):
    assert dict(parse_config(BY_HAND)) == as_git_reads(site, site.write("config", BY_HAND))


@settings(max_examples=60)
@given(first=VALUES, second=VALUES)
def test_git_reads_what_we_write_and_we_read_what_git_writes(site, first, second):
    path = site.write("config", format_config({"user.name": first}))
    site.git("config", "--file", path, "remote.My Fork.url", second)
    expected = {"user.name": first, "remote.My Fork.url": second}
    assert dict(parse_config(path.read_text("utf-8"))) == as_git_reads(site, path) == expected


@pytest.mark.parametrize("piece", ["[", '[a "', 'a="\\\n', "a", " ", "a \n", "\\"])
def test_a_large_broken_config_is_read_to_its_end(piece):
    text = piece * 500_000 + "\n\n[core]\nworktree = here\n"
    assert dict(parse_config(text))["core.worktree"] == "here"


def project_of(server):
    server.ok("store_context", key="k", content="v")
    return server.ok("list_projects")


def test_the_remote_names_the_project_where_git_is_not_installed(repo):
    repo.git("remote", "add", "origin", "https://example.invalid/team/shop.git")
    assert "shop" in project_of(repo.stdio(PATH=repo.out))


def test_what_the_repository_includes_does_not_name_the_project(repo):
    repo.write("more", '[remote "origin"]\nurl = /srv/shop\n')
    repo.git("config", "include.path", "../more")
    assert "shop" not in project_of(repo.stdio())


def test_a_config_that_is_a_pipe_names_no_project(repo):
    (repo.ws / ".git/config").unlink()
    os.mkfifo(repo.ws / ".git/config")
    assert "ws" in project_of(repo.stdio())


def test_the_users_settings_are_read_without_opening_what_the_repository_includes(repo):
    (repo.home / ".gitconfig").write_text(f'[includeIf "gitdir:{repo.ws}/"]\npath = work\n')
    (repo.home / "work").write_text("[user]\nname = At Work\n")
    repo.git("config", "include.path", "../pipe")
    os.mkfifo(repo.ws / "pipe")
    assert "At Work" in repo.stdio().ok("run_command", command="cd /; git config user.name")
