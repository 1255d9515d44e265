import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.harness import tool_call, wait_until


@pytest.fixture(params=["ripgrep", "fallback"])
def server(request, site):
    assert shutil.which("rg"), "scripts/test installs ripgrep"
    return site.stdio() if request.param == "ripgrep" else site.stdio(PATH=site.out)


def test_exact_and_regex_searches(site, server):
    site.write("a.txt", "Foo(1)\r\nbar\r\n-n foo.1\r\n")
    site.write(".env.example", "foo\n")
    site.write("image.bin", b"foo\0\0\0\x01")
    find = lambda query, **rest: server.ok("search_files", query=query, **rest).split("\n")  # noqa: E731
    assert find("foo") == [".env.example:1:foo", "a.txt:1:Foo(1)", "a.txt:3:-n foo.1"]
    assert find("Foo", case_sensitive=True) == find("foo(") == ["a.txt:1:Foo(1)"]
    assert find("-n") == ["a.txt:3:-n foo.1"]
    assert find(r"^bar$|\(\d\)$", pattern_type="regex") == ["a.txt:1:Foo(1)", "a.txt:2:bar"]
    assert find(r"(?<=-n )foo", pattern_type="regex") == ["a.txt:3:-n foo.1"]
    assert find("foo", path="a.txt", max_results=1)[0] == "a.txt:1:Foo(1)"
    assert 'pattern_type="regex"' in find("foo|bar")[-1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"query": "(", "pattern_type": "regex"}, "not valid"),
        ({"query": "(a{9999}){9999}", "pattern_type": "regex"}, "repeats too much"),
        ({"query": "(?x)(?:(?:a{200}) {200}) {50}", "pattern_type": "regex"}, "repeats too much"),
        ({"query": "(?x)(?:a{9 99} # (\r){9 99}", "pattern_type": "regex"}, "repeats too much"),
        ({"query": "(?:" * 30 + "a" + ")+" * 30, "pattern_type": "regex"}, "repeats too much"),
        ({"query": f"(?:{'ab' * 1000}){{9999}}", "pattern_type": "regex"}, "repeats too much"),
        ({"query": "a", "file_glob": "{1..999}" + "a?*" * 600}, "longer than 500"),
        ({"query": "a", "file_glob": "{1..999999999}"}, "cannot be used"),
        ({"query": "a", "file_glob": "{1..60}" + "a?*" * 160}, "too many wildcards"),
        ({"query": ""}, "empty"),
        ({"query": "a\nb"}, "one line"),
        ({"query": "a", "path": "nowhere"}, "not found"),
    ],
)
def test_a_bad_search_names_its_cause(server, arguments, cause):
    assert cause in server.fails("search_files", **arguments)


def test_a_wildcard_matches_a_letter_of_a_legacy_encoding(site, server):
    site.write("a.txt", "un café noir\nune crème brûlée\n".encode("cp1252"))
    for query in (
        "caf. noir",
        r"un \w+ noir",
        "f[^x] n",
        r"caf\xe9",
        r"f\p{Latin} ",
        r"caf\w\b",
        "f[[:alpha:]] ",
    ):
        assert (
            server.ok("search_files", query=query, pattern_type="regex")
            == "a.txt:1:un café noir\n[Read by a guess: a.txt as CP1252.]"
        )


def test_odd_names_and_half_binary_files_do_not_hide_other_matches(site, server):
    names = ["1:a", "b\n\nc", "d\n./e", "f"]
    for name in names:
        site.write(name, "word\n")
    site.write("z", b"word\n" + b"\n" * 200_000 + b"\0word")
    assert server.ok("search_files", query="word").startswith("".join(f"{name}:1:word\n" for name in names))


def test_globs_match_at_any_depth(site, server):
    for path in ("a.kt", "src/b.kt", "src/c.java", "src/d.txt"):
        site.write(path, "word\n")

    def found(glob):
        return server.ok("search_files", query="word", file_glob=glob).replace(":1:word", "").split()

    assert found("*.kt") == found("**/*.kt") == ["a.kt", "src/b.kt"]
    assert found("*.{kt,java}") == found("*.kt, *.java") == ["a.kt", "src/b.kt", "src/c.java"]
    assert found("src/*.kt") == found("./src/**/*.kt") == ["src/b.kt"]
    assert found("/*.kt") == found("*.kt,!src") == ["a.kt"]
    assert found(".kt") == found("*.kt")
    assert found("*.kt *.java") == found(".kt;.java") == found("!*.txt") == found("*.{kt,java}")


def test_a_glob_that_fits_no_file_is_told_from_no_match(site, server):
    site.write("a.kt", "word\n")
    for tool, arguments in (
        ("search_files", {"query": "other"}),
        ("search_workspace", {"pattern": "other"}),
        ("find_symbol", {"name": "other"}),
        ("get_todos", {}),
    ):
        assert "file_glob fits none" in server.ok(tool, file_glob="kt", **arguments)
        assert "file_glob" not in server.ok(tool, file_glob="*.kt", **arguments)


def test_a_log_with_a_late_nul_is_searched_to_its_end(site, server):
    site.write("a.log", b"line\n" * 5000 + b"\0\nword\n")
    site.write("b.log", b"word\n" + b"line\n" * 50_000 + b"\0\nword\n")
    site.write("c.bin", b"\0\0\0\1word")
    site.write("d.zip/e.txt", "word\n")
    found = server.ok("search_files", query="word").replace(":word", "").split()
    assert found == ["a.log:5002", "b.log:1", "b.log:50003", "d.zip/e.txt:1"]


def test_braces_in_a_gitignore_are_literal_as_they_are_to_git(site, server):
    site.write(".gitignore", "{a,b}.txt\nc.txt\n")
    for name in ("a.txt", "c.txt", "{a,b}.txt"):
        site.write(name, "word\n")
    assert server.ok("search_files", query="word") == "a.txt:1:word"


@pytest.mark.parametrize("folder", ["", "sub/"])
def test_a_pipe_named_gitignore_is_passed_over(site, server, folder):
    site.write("sub/a.txt", "word\n")
    os.mkfifo(site.ws / f"{folder}.gitignore")
    assert server.ok("search_files", query="word") == "sub/a.txt:1:word"


def test_ignored_files_are_skipped_unless_asked_for(site, server):
    site.write("src/a.kt", "word\n")
    site.write("src/gen/b.kt", "word\n")
    site.write(".gitignore", "\ufeffbuild/\r\n/src/gen\r\n")
    for number in range(2000):
        site.write(f"build/{number}.kt", "word\n")
    for rest in ({}, {"file_glob": "*"}, {"path": "src"}):
        assert server.ok("search_files", query="word", **rest) == "src/a.kt:1:word"
    assert server.ok("search_files", query="word", path="src/gen") == "src/gen/b.kt:1:word"


def test_the_rules_of_an_enclosing_repository_and_the_users_own_apply(site, server):
    site.git("init", cwd=site.root)
    (site.root / ".gitignore").write_text("/ws/a.txt\n")
    (site.root / ".git/info/exclude").write_text("b.txt\n")
    (site.home / ".config/git").mkdir(parents=True)
    (site.home / ".config/git/ignore").write_text("c.txt\n")
    for name in "abcd":
        site.write(f"{name}.txt", "word\n")
    assert server.ok("search_files", query="word") == "d.txt:1:word"


def test_context_is_shown_as_grep_shows_it(site, server):
    site.write("a.txt", "1\nhit\nhit\n4\n5\nhit\n7\n8\n9\nhit\n")
    site.write("b.txt", "hit\n")
    grep = subprocess.run(
        ["grep", "-nC1", "hit", "a.txt", "b.txt"], cwd=site.ws, capture_output=True, check=True
    )
    assert server.ok("search_files", query="hit", context_lines=1) == grep.stdout.decode().strip()


def test_a_cut_result_says_so(site, server):
    site.write("a.txt", "hit\n" * 3)
    assert "max_results" in server.ok("search_files", query="hit", max_results=2).split("\n")[2]
    assert "max_results" not in server.ok("search_files", query="hit", max_results=3)


def has_open(server, path):
    with suppress(FileNotFoundError):
        return any(link.readlink() == path for link in Path(f"/proc/{server.process.pid}/fd").iterdir())
    return False


# ripgrep finds the first pattern's `z` at once, and cannot read the other two.
@pytest.mark.parametrize("pattern", ["(x|xx)+y|z", "(x|xx)+(?=y)", r"^(x|xx|xxx)+\1[^xz]"])
def test_a_backtracking_regex_ends_and_other_calls_are_answered_meanwhile(site, server, pattern):
    path = site.write("a.txt", "x" * 60 + "z\n")
    server.ok("add", a=1, b=2)
    server.send(tool_call("search_files", {"query": pattern, "pattern_type": "regex"}, "slow"))
    wait_until(lambda: has_open(server, path))
    assert server.ok("add", a=1, b=2) == "3"
    assert "too long" in server.receive("slow")["result"]["content"][0]["text"]
    assert b'"slow"' in server.lines[-1]


@pytest.mark.parametrize("pattern", ["(x+)+y", "(x+)+(?=y)"])
def test_a_nested_repeat_that_needs_little_backtracking_is_answered(site, server, pattern):
    site.write("a.txt", "x" * 60 + "\n")
    assert server.ok("search_files", query=pattern, pattern_type="regex") == "No matches."


def test_a_gitignore_that_backtracks_is_stopped_and_named(site, server):
    site.write(".gitignore", "**/a/" * 30 + "[bc]\n")
    site.write("a/" * 200 + "a", "word\n")
    assert ".gitignore" in server.fails("search_files", query="word", path="a/" * 200)


def test_a_program_planted_on_the_path_is_not_run(site):
    for name in ("rg", "git", "bwrap"):
        site.write(f".venv/bin/{name}", f"#!/bin/sh\ntouch {site.out}/ran\n").chmod(0o755)
    server = site.stdio(PATH=f"{site.ws}/.venv/bin:/usr/bin:/bin")
    assert ".venv/bin/rg:2:" in server.ok("search_files", query="touch")
    server.ok("run_command", command="true")
    assert not (site.out / "ran").exists()


PATTERNS = st.lists(
    st.builds(
        "{}{}{}".format,
        st.sampled_from(["", "", "!", "/", "!/", "**/"]),
        st.lists(
            st.sampled_from(["a", "b", "*", "*.x", "?", "**", "[ab]", "f.x", "f.*"]), min_size=1, max_size=3
        ).map("/".join),
        st.sampled_from(["", "", "/", " "]),
    ),
    max_size=4,
).map("\n".join)


@settings(max_examples=60)
@given(top=PATTERNS, nested=PATTERNS)
@example(top="a/\n!a/f.x", nested="")
@example(top="*\n!*/\n!*.x", nested="")
@example(top="a/**\n!a/**/\n!a/**/*.x", nested="")
@example(top="a/**/", nested="")
def test_what_is_ignored_is_what_git_ignores(site, server, top, nested):
    if not (site.ws / ".git").exists():
        site.git("init")
        for folder in ("", "a/", "b/", "a/a/", "a/b/", "b/a/", "a/b/a/"):
            site.write(f"{folder}f.x", "word\n")
            site.write(f"{folder}f.y", "word\n")
    site.write(".gitignore", top)
    site.write("a/.gitignore", nested)
    expected = [p for p in site.git("ls-files", "-o", "--exclude-standard").split() if "gitignore" not in p]
    found = server.ok("search_files", query="word")
    # If git ignores every file, the search goes on to those.
    every = sorted(str(path.relative_to(site.ws)) for path in site.ws.rglob("f.[xy]"))
    assert found.replace(":1:word", "").split() == (expected or every)


def test_a_folder_that_is_named_like_a_binary_format_is_searched(site, server):
    site.write("model.ckpt/notes.txt", "word\n")
    site.write("model.ckpt/weights.gguf", b"GGUF\3\0\0\0word")
    assert server.ok("search_files", query="word") == "model.ckpt/notes.txt:1:word"
