import codecs
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from handyman.text.encoding import decode
from handyman.workspace.edits import operations
from tests.harness import HANDYMAN, snapshot

BOM = codecs.BOM_UTF8


def test_write_creates_parents_and_keeps_the_text_exactly(site, server):
    content = '{"a": 1}\r\n\\n &amp; \t\n'
    assert (
        server.ok("write_file", path="a/b/c.txt", content=content) == "Created a/b/c.txt: 2 lines (edit 1)."
    )
    assert site.read("a/b/c.txt") == content.encode()
    server.ok("write_file", path="a/b/c.txt", content="")
    assert site.read("a/b/c.txt") == b""


def test_write_says_when_a_file_loses_its_format(site, server):
    site.write("a.txt", "old\r\n".encode("utf-16"))
    assert "UTF-16-LE with a BOM, CRLF" in server.ok("write_file", path="a.txt", content="new\n")


def test_append_creates_a_file_and_follows_its_format(site, server):
    server.ok("append_to_file", path="new/a.txt", content="one\n")
    site.write("b.txt", "é\r\n".encode("utf-16"))
    server.ok("append_to_file", path="b.txt", content="two\n")
    assert site.read("new/a.txt") == b"one\n"
    assert site.read("b.txt") == "é\r\ntwo\r\n".encode("utf-16")


REPLACEMENTS = {
    "mixed endings": (BOM + b"a\r\nb\r\nc\nd", "a\nb", "a\nx\nb", BOM + b"a\r\nx\r\nb\r\nc\nd"),
    "endings inside the span": (b"a\r\nb\nc\r\n", "a\nb\nc", "a\nb\nC", b"a\r\nb\nC\r\n"),
    "an ending between two changes": (b"a\r\nb\nc\r\n", "a\nb\nc", "A\nb\nC", b"A\r\nb\nC\r\n"),
    "one line into two": (b"a\r\nb\r\n", "a", "a\nx", b"a\r\nx\r\nb\r\n"),
    "CRLF quoted for an LF file": (b"a\nb\n", "a\r\nb", "a\r\nc", b"a\nc\n"),
    "endings changed on purpose": (b"a\r\nb\r\n", "a\r\n", "a\n", b"a\nb\r\n"),
    "literal, not a regex": (b"a.*b $1\n", ".*", r"\1$&", b"a\\1$&b $1\n"),
    "a damaged byte elsewhere": ("éé a".encode() + b"\xff", "a", "b", "éé b".encode() + b"\xff"),
    "trailing blanks": (b"a  \nb\t\nc\n", "a\nb", "a\nx", b"a  \nx\nc\n"),
    "indentation left out": (
        b"class A:\n    def f():\n        return 1\n",
        "def f():\n    return 1",
        "def f():\n    if x:\n        return 2\n    return 1",
        b"class A:\n    def f():\n        if x:\n            return 2\n        return 1\n",
    ),
    "spaces for tabs": (
        b"{\r\n\tif (a) {\r\n\t\tb();\r\n\t}\r\n}\r\n",
        "  if (a) {\n    b();\n  }\n",
        "  if (a) {\n    for (;;)\n      c();\n  }\n",
        b"{\r\n\tif (a) {\r\n\t\tfor (;;)\r\n\t\t\tc();\r\n\t}\r\n}\r\n",
    ),
    "two spaces for four": (
        b"def f():\n    a()\n",
        "def f():\n  a()",
        "def f():\n  if x:\n    a()",
        b"def f():\n    if x:\n        a()\n",
    ),
    "all indentation lost": (
        b"if a:\n    b()\nc()\n",
        "if a:\nb()\nc()",
        "if a:\nB()\nc()",
        b"if a:\n    B()\nc()\n",
    ),
    "margin too narrow": (
        b"if a:\n    b()\n",
        "  b()",
        "  if x:\n    b()",
        b"if a:\n    if x:\n        b()\n",
    ),
    "a narrow margin, then a branch": (
        b"f:\n  if a:\n    b\n",
        "  b",
        "  b\nelse:\n  c",
        b"f:\n  if a:\n    b\n  else:\n    c\n",
    ),
    "numbers, and a deeper new line": (
        b"def f():\n",
        "1|def f():",
        "1|def f():\n2|    a",
        b"def f():\n    a\n",
    ),
    "margin in new_text only": (b"if a:\n    b()\n", "b()", "    b()\n    c()", b"if a:\n    b()\n    c()\n"),
    "a removed line takes its margin": (b"{\n  a\n  b\n}", "a\n", "", b"{\n  b\n}"),
    "literal, with further margins": (
        b"if a:\n    b()\n",
        "b()",
        "b()\n    c()",
        b"if a:\n    b()\n    c()\n",
    ),
    "literal, leaving a block": (b"f {\n  a\n}\n", "a", "a\n}\ng {\n  b", b"f {\n  a\n}\ng {\n  b\n}\n"),
    "literal, with a branch": (b"if a:\n  b\n", "b", "b\nelse:\n  c", b"if a:\n  b\nelse:\n  c\n"),
    "literal, with a definition": (
        b"def f():\n  a\n",
        "a",
        "a\n\ndef g():\n  b",
        b"def f():\n  a\n\ndef g():\n  b\n",
    ),
    "literal, from the line's start": (b"{\n  b\n}", "  b", "  b\nc", b"{\n  b\nc\n}"),
    "literal, from within a line": (b"  a = b\n  d\n", "b", "b\nc", b"  a = b\nc\n  d\n"),
    "literal numbers": (b"1|a\n2|b\n", "1|a\n2|b", "1|a\n3|c", b"1|a\n3|c\n"),
    "pasted numbers choose": (b"a\nb\na\nb\n", "3|a\n4|b\n[Lines 3-4 of 4.]", "3|a\n4|c", b"a\nb\na\nc\n"),
    "a key is no line number": (b"{\n1: a\n}", "2|1: a", "1: a\n2: b", b"{\n1: a\n2: b\n}"),
    "whole lines removed": (b"a\n\tb\nc\n", "    b\n", "", b"a\nc\n"),
}


@pytest.mark.parametrize("case", REPLACEMENTS)
def test_a_replacement_changes_only_what_was_meant(site, server, case):
    before, old, new, after = REPLACEMENTS[case]
    site.write("f", before)
    server.ok("replace_in_file", path="f", old_text=old, new_text=new)
    assert site.read("f") == after


def test_a_replacement_answers_with_a_short_diff(site, server):
    site.write("f", "".join(f"v{n} = {n}\n" for n in range(9000)))
    assert server.ok("replace_in_file", path="f", old_text="v7 = 7\n", new_text="v7 = 0\nw = 1\n") == (
        "Replaced 1 match in f (edit 1).\n@@ line 8\n-v7 = 7\n+v7 = 0\n+w = 1"
    )


def test_several_matches_are_listed_and_need_replace_all(site, server):
    site.write("f", "x\r\ny\r\n  x\r\n")
    assert "lines 1, 3" in server.fails("replace_in_file", path="f", old_text="x", new_text="z")
    assert "lines 1, 3" in server.fails("replace_in_file", path="f", old_text="\tx", new_text="z")
    assert site.read("f") == b"x\r\ny\r\n  x\r\n"
    assert "2 matches" in server.ok(
        "replace_in_file", path="f", old_text="x", new_text="z\n", replace_all=True
    )
    assert site.read("f") == b"z\r\n\r\ny\r\n  z\r\n\r\n"


def test_a_near_miss_shows_the_nearest_lines_and_writes_nothing(site, server):
    text = "".join(f"def step_{n}(value):\n    return value + {n}\n" for n in range(2500))
    site.write("f.py", text)
    old = "def step_1234(value):\n    return amount + 1234"
    answer = server.fails("replace_in_file", path="f.py", old_text=old, new_text="")
    assert answer.splitlines()[1:-1] == ["2469|def step_1234(value):", "2470|    return value + 1234"]
    assert site.read("f.py") == text.encode()


@pytest.mark.parametrize(
    ("content", "old", "new", "cause"),
    [
        (b"abc", "", "x", "append_to_file"),
        (b"abc", " \n ", "x", "not found"),
        (b"\0\1abc\0\0\0", "abc", "x", "binary"),
        ("crème brûlée".encode("cp1252"), "cr", "日本", "CP1252"),
        (b"a" * 200_000, "a", "b", "100000"),
        (b"a" * 1000, "a", "b" * 100_000, "64 MiB"),
    ],
    ids=["empty", "blank", "binary", "unencodable", "too many", "too large"],
)
def test_a_refused_replacement_changes_nothing(site, server, content, old, new, cause):
    site.write("f", content)
    assert cause in server.fails("replace_in_file", path="f", old_text=old, new_text=new, replace_all=True)
    assert site.read("f") == content
    assert server.ok("list_edits") == "No edits."


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"a mark b\nmark\n", b"a mark b\nx\ny\nmark\n"),
        (b"mark\r\nz", b"mark\r\nx\r\ny\r\nz"),
        (b"z\r\nmark", b"z\r\nmark\r\nx\r\ny"),
        (b"z\r\nmark\r\n", b"z\r\nmark\r\nx\r\ny\r\n"),
    ],
)
def test_whole_lines_go_after_the_first_marker(site, server, before, after):
    site.write("f", before)
    server.ok("insert_after_marker", path="f", marker="mark", content="x\ny")
    assert site.read("f") == after


def test_a_missing_marker_shows_the_nearest_line(site, server):
    site.write("f", "a\n# imports\n")
    assert "2|# imports" in server.fails("insert_after_marker", path="f", marker="# imprts", content="x")
    assert "empty" in server.fails("insert_after_marker", path="f", marker="", content="x")


def test_an_edit_keeps_mode_owner_and_attributes(site, server):
    file = site.write("run.sh", "a\n")
    if os.getuid() == 0:
        os.chown(file, 1234, 4321)
    file.chmod(0o750)
    os.setxattr(file, "user.tag", b"red")
    before = file.stat()
    server.ok("replace_in_file", path="run.sh", old_text="a", new_text="b")
    after = file.stat()
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)
    assert os.getxattr(file, "user.tag") == b"red"
    assert os.listdir(site.ws) == ["run.sh"]


def test_a_write_protected_file_is_left_alone(site, server):
    site.write("f", "a").chmod(0o444)
    assert "read-only" in server.fails("write_file", path="f", content="b")
    assert site.read("f") == b"a"


def test_a_hard_link_from_outside_is_not_written_through(site, server):
    os.link(site.write("f", "a"), site.out / "f")
    server.ok("append_to_file", path="f", content="b")
    assert (site.read("f"), (site.out / "f").read_bytes()) == (b"ab", b"a")


def test_removals_refuse_the_wrong_kind_of_thing(site, server):
    site.write("d/f", "x")
    os.mkfifo(site.ws / "pipe")
    before = snapshot(site.ws)
    assert "remove_directory" in server.fails("delete_file", path="d")
    assert "FIFO" in server.fails("delete_file", path="pipe")
    assert "not found" in server.fails("delete_file", path="nothing")
    assert "recursive" in server.fails("remove_directory", path="d")
    assert "not a folder" in server.fails("remove_directory", path="d/f")
    for root in (".", "", "d/..", str(site.ws), f"{site.ws}/"):
        assert "root" in server.fails("remove_directory", path=root, recursive=True)
    assert snapshot(site.ws) == before


def test_no_append_is_lost_between_threads_and_processes(site):
    servers = [site.stdio(), site.stdio()]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: servers[n % 2].ok("append_to_file", path="d/f", content=f"{n}\n"), range(80)))
    assert sorted(map(int, site.read("d/f").split())) == list(range(80))


@pytest.mark.parametrize(("folder", "capacity"), [("ws", "1048576"), ("state", "524288")])
def test_a_full_disk_loses_nothing(site, folder, capacity):
    """The server runs in a mount namespace in which that folder is a small file system."""
    site.state.mkdir()
    small = ["--size", capacity, "--tmpfs", site.root / folder]
    server = site.stdio(command=["bwrap", "--dev-bind", "/", "/", "--die-with-parent", *small, *HANDYMAN])
    # No part repeats, since the journal stores equal parts once.
    server.ok("write_file", path="f", content="".join(f"{n:06}\n" for n in range(1, 107_001)))
    assert "disk is full" in server.fails("write_file", path="f", content="lose\n" * 150_000)
    if folder == "ws":
        assert "disk is full" in server.fails("write_file", path="new/g", content="x" * 900_000)
    assert server.ok("read_file", path="f", line_start=-1).startswith("107000|107000\n")
    assert server.ok("list_files") == "f"
    assert len(server.ok("list_edits").split("\n")) == 1


@given(
    st.binary(max_size=40) | st.text().flatmap(lambda t: st.sampled_from([t.encode(), t.encode("utf-16")]))
)
def test_any_bytes_survive_decoding(data):
    text, encoding = decode(data)
    assert encoding.encode(text) == data


LINES = st.lists(st.tuples(st.text("ab ", max_size=3), st.sampled_from(["\n", "\r\n"])), max_size=6)


@given(LINES, LINES, LINES, st.text("xy\n", max_size=8))
def test_a_replacement_leaves_every_byte_outside_its_span(before, inside, after, new):
    head, middle, tail = ("".join(line + ending for line, ending in part) for part in (before, inside, after))
    old = f"<{middle}>".replace("\r\n", "\n")
    result = operations.replace(f"{head}<{middle}>{tail}", old, new).text
    assert result.startswith(head)
    assert result.endswith(tail)
    assert result[len(head) : len(result) - len(tail)].replace("\r\n", "\n") == new


@given(
    st.lists(st.integers(0, 3), min_size=2, max_size=6),
    st.lists(st.integers(0, 3), min_size=1, max_size=6),
    st.sampled_from(["\t", "  ", "    "]),
    st.sampled_from(["\t", "  ", "    "]),
    st.integers(1, 2),
)
def test_new_lines_take_the_files_indentation(old_levels, new_levels, file_unit, model_unit, depth):
    assume(len(set(old_levels)) > 1)

    def block(name, levels, unit, base):
        return "\n".join(f"{unit * (base + level)}{name}{n}" for n, level in enumerate(levels))

    text = f"top\n{block('old', old_levels, file_unit, depth)}\nend\n"
    quoted, new = block("old", old_levels, model_unit, 0), block("new", new_levels, model_unit, 0)
    assume(quoted not in text)
    assert (
        operations.replace(text, quoted, new).text
        == f"top\n{block('new', new_levels, file_unit, depth)}\nend\n"
    )
