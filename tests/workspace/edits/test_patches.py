import codecs
import subprocess

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from handyman import limits
from handyman.errors import ToolError
from handyman.workspace.edits.patch.apply import apply
from handyman.workspace.edits.patch.parse import parse
from tests.harness import looks_failed, snapshot

BOM = codecs.BOM_UTF8
TWICE = b"def a():\n    x = 1\n    go()\n\ndef b():\n    x = 1\n    go()\n"
PATCHES = {
    "wrong numbers and counts": (b"a\nb\nc\n", "@@ -40,9 +40,2 @@\n a\n-b\n+B\n+D\n c\n", b"a\nB\nD\nc\n"),
    "counts that end too soon": (b"a\nb\nc\n", "@@ -1 +1 @@\n-a\n+A\n b\n-c\n+C\n", b"A\nb\nC\n"),
    "no headers": (b"a\nb\n", "-b\n+c", b"a\nc\n"),
    "no first header": (b"a\nb\nc\n", "-a\n+A\n@@\n-c\n+C", b"A\nb\nC\n"),
    "a fence and talk": (b"a\nb\n", "Sure:\n```diff\n a\n-b\n+c\n```\n- changes b", b"a\nc\n"),
    "a fence for each hunk": (b"a\nb\n", "```\n@@\n-a\n+A\n```\nAnd:\n```\n@@\n-b\n+B\n```", b"A\nB\n"),
    "fences in the file": (
        b"```\na\n```\nb\n",
        "```diff\n```\n-a\n+A\n```\n-b\n+B\n```",
        b"```\nA\n```\nB\n",
    ),
    "indented as a whole": (b"a\nb\n", "    @@\n     a\n    -b\n    +c\n", b"a\nc\n"),
    "hunks out of order": (b"a\nb\nc\n", "@@\n-c\n+C\n@@\n-a\n+A\n", b"A\nb\nC\n"),
    "shared context": (b"a\nb\nc\n", "@@\n-a\n+A\n b\n@@\n b\n-c\n+C\n", b"A\nb\nC\n"),
    "numbers choose": (TWICE, "@@ -6 +6 @@\n-    x = 1\n+    x = 2\n", TWICE[:-11] + b"2\n    go()\n"),
    "all lines moved alike": (
        TWICE,
        "@@ -15 +15 @@\n-def b():\n+def c():\n@@ -17 +17 @@\n-    go()\n+    stop()\n",
        TWICE.replace(b"b()", b"c()")[:-5] + b"stop()\n",
    ),
    "mixed endings": (BOM + b"a\r\nb\r\nc\nd", " a\n+x\n b\n c\n-d\n+D", BOM + b"a\r\nx\r\nb\r\nc\nD"),
    "after an unended line": (b"a\r\nb", " b\n+c\n", b"a\r\nb\r\nc"),
    "CR alone": (b"a\rb\r", " a\n-b\n+c\n", b"a\rc\r"),
    "UTF-16": ("é\r\nb\r\n".encode("utf-16"), " é\n-b\n+ü\n", "é\r\nü\r\n".encode("utf-16")),
    "Latin-1": ("café\nb\n".encode("cp1252"), " café\n-b\n+ü\n", "café\nü\n".encode("cp1252")),
    "context keeps its blanks": (b"a \t\nb\n", " a\n-b\n+c\n", b"a \t\nc\n"),
    "a comment's stars": (b"f {\n  /**\n   */\n}\n", "   /**\n+   * a\n", b"f {\n  /**\n   * a\n   */\n}\n"),
    "git's headers, copied": (
        b"a\r\nb\r\n",
        "diff --git a/f b/f\nindex 1a..2b\n@@\n a\n+x\n",
        b"a\r\nx\r\nb\r\n",
    ),
    "a + in the place of a space": (b"a:\n    b\nd\n", "a:\n    b\n+   c\n", b"a:\n    b\n    c\nd\n"),
    "a space after +, a level out": (b"a:\n    b\n", "     b\n+ c:\n+     d\n", b"a:\n    b\nc:\n    d\n"),
    "an empty row among new lines": (b"a\nb\n", " a\n+c\n\n+d\n b\n", b"a\nc\n\nd\nb\n"),
    "an empty row before new lines": (b"a\nb\n", " a\n\n+c\n b\n", b"a\n\nc\nb\n"),
    "an access label": (b"A {\n  b;\n}\n", "   b;\n+ private:\n", b"A {\n  b;\n private:\n}\n"),
    "one more bracket": (b"a\n)\n", " a\n+)\n", b"a\n)\n)\n"),
    "only new lines, under their heading": (b"a:\nb\n", "@@ -1,0 +2 @@ a:\n+c\n", b"a:\nc\nb\n"),
    "dots that are code": (b"a\n...\nb\nb\n", " a\n ...\n-b\n+c\n", b"a\n...\nc\nb\n"),
    "a heading is a whole name": (b"ab:\n  x\na:\n  x\n", "@@ a @@\n-  x\n+  y\n", b"ab:\n  x\na:\n  y\n"),
    "into an empty file": (b"", "+a\n", b"a\n"),
}


def test_what_is_unambiguous_is_applied(site, server):
    for case, (before, patch, after) in PATCHES.items():
        site.write("f", before)
        assert not looks_failed(server.call("apply_file_patch", path="f", patch=patch).result), case
        assert site.read("f") == after, case


def test_if_the_second_hunk_cannot_match_nothing_is_written_and_the_nearest_lines_show(site, server):
    site.write("f", TWICE)
    patch = "@@\n-def a():\n+def c():\n@@\n def b():\n-    x = 7\n+    x = 2\n"
    answer = server.fails("apply_file_patch", path="f", patch=patch)
    assert answer.startswith("Hunk 2 of 2 does not match")
    assert answer.endswith(
        " def b():\n-    x = 7\n+    x = 2\nThe nearest lines are:\n5|def b():\n6|    x = 1"
    )
    assert site.read("f") == TWICE


def test_a_refused_patch_names_its_cause_and_changes_nothing(site, server):
    site.write("f", TWICE)
    before = snapshot(site.ws)
    for patch, cause in {
        "--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+new\n": "exists already",
        "-    x = 1\n+    x = 2\n": "lines 2, 6",
        "@@ -4 +4 @@\n-    x = 1\n+    x = 2\n": "lines 2, 6",
        "@@\n+new\n": "no unchanged lines",
        "@@ -2,0 +9,1 @@\n+new\n": "no unchanged lines",
        "@@ -2,0 +3,1 @@ def b():\n+new\n": "no unchanged lines",
        " def b():\n+    x = 1\n": "there already",
        "+    go()\n \n def b():\n": "there already",
        "@@ -0,0 +1,4 @@\n+def a():\n+    x = 2\n+    go()\n+def b():\n": "write_file",
        "@@\n-def a():\n+def c():\n@@\n-def a():\n+def d():\n": "Two hunks",
        "-def z():\n+def a():\n": "applied already",
        "--- a/f\n+++ b/f\n@@\n-def a():\n--- a/g\n+++ b/g\n@@\n-def b():\n": "several files",
        "--- a/f\n+++ /dev/null\n@@\n-def a():\n": "more lines",
        "diff --git a/f b/g\nrename from f\nrename to g\n@@\n-def a():\n": "rename from",
        "def c():\n    pass\n": "no changed lines",
        "": "no changed lines",
        "@@ def\n-    go()\n": "lines 3, 7",
        "@@ -3 +3 @@ def b():\n-  go()\n+  stop()\n": "lines 3, 7",
        "-def a():\n...\n-def b():\n": "leave lines out",
        " def b():\n...\n-def a():\n": "does not match",
        " def b():\n...\n+    stop()\n": "does not match",
        " def a():\n+    def c():\n         ...\n def b():\n": "does not match",
        "     go()\n+    stop()\n def b():\n": "blank lines",
        "-    go()\n-def b():\n": "blank lines",
        "```diff\n-def a():\n+def c():\n```\nLike:\n```yaml\n- go()\n```": "does not match",
    }.items():
        assert cause in server.fails("apply_file_patch", path="f", patch=patch)
    assert "not found" in server.fails("apply_file_patch", path="g", patch="-a\n+b\n")
    assert "outside" in server.fails("apply_file_patch", path="../out/g", patch="+b\n")
    assert snapshot(site.ws) == before
    assert server.ok("list_edits") == "No edits."


def test_only_the_search_for_hunks_has_a_deadline(monkeypatch):
    monkeypatch.setattr(limits, "SEARCH_SECONDS", 0)
    assert apply("a\nb\n", parse("@@ -1 +1 @@\n-a\n+A\n@@ -2 +2 @@\n-b\n+B\n")) == "A\nB\n"
    with pytest.raises(ToolError, match="2 hunks took too long"):
        apply("a\nb\n", parse("@@\n-a\n+A\n@@\n-b\n+B\n"))


def test_a_patch_creates_a_file_its_reverse_deletes_it_and_both_can_be_undone(site, server):
    patch = "--- /dev/null\n+++ b/d/f\n@@ -0,0 +1,2 @@\n+a\n+b\n"
    assert server.ok("apply_file_patch", path="d/f", patch=patch) == "Created d/f (edit 1)."
    assert server.ok("apply_file_patch", path="d/f", patch=patch, reverse=True) == "Deleted d/f (edit 2)."
    server.ok("undo_edit")
    assert site.read("d/f") == b"a\nb\n"
    server.ok("undo_edit")
    assert snapshot(site.ws) == {}


# Few different lines, so that context repeats; and lines that look like the parts of a diff.
WORDS = [
    "a",
    "a",
    "b",
    "",
    " ",
    "  a",
    "   a",
    "a {",
    "-- a",
    "++ b",
    "- ",
    "@@ -1 +1 @@",
    "```",
    "\\ a",
    "1|é",
    "\f",
]
DIFFERS = [["git", "diff", "--no-index", "--no-color"], ["diff"]]


@st.composite
def versions(draw):
    """Two versions of a file."""
    endings = draw(st.sampled_from([["\n"], ["\n"], ["\r\n"], ["\n", "\r\n"]]))
    lines = st.lists(st.builds(str.__add__, st.sampled_from(WORDS), st.sampled_from(endings)), max_size=4)
    parts = draw(st.lists(st.tuples(lines, lines, lines), min_size=1, max_size=4))
    texts = ["".join(line for part in parts for line in part[0] + part[side]) for side in (1, 2)]
    mark = draw(st.sampled_from(["", "", "\ufeff"])) if all(text.strip("\r\n") for text in texts) else ""
    return [(mark + (text.rstrip("\r\n") if draw(st.booleans()) else text)).encode() for text in texts]


@settings(max_examples=200)
@given(
    pair=versions(), differ=st.sampled_from(DIFFERS), context=st.sampled_from([0, 0, 1, 2, 3, 4, 5, 8, 99])
)
def test_a_real_diff_applies_forward_and_in_reverse(site, server, pair, differ, context):
    old, new = pair
    assume(old != new)
    site.write("f", old)
    site.write("g", new)
    command = [*differ, f"-U{context}", "f", "g"]
    done = subprocess.run(command, cwd=site.ws, env=site.environment(), capture_output=True, check=False)
    server.ok("apply_file_patch", path="f", patch=done.stdout.decode())
    assert site.read("f") == new
    server.ok("apply_file_patch", path="f", patch=done.stdout.decode(), reverse=True)
    assert site.read("f") == old


ROWS = [
    "@@",
    "@@ -1,2 +1 @@",
    "@@ -0,0 +1 @@",
    "--- a",
    "+++ a",
    "```",
    "\\ No newline",
    "",
    "\r",
    "diff --git",
    "...",
    "@@ c {",
]
ROWS += [sign + text for sign in ("", " ", "+", "-") for text in ("", "a", " b", "c {", "1|a")]


@settings(max_examples=1000)
@given(
    st.lists(st.sampled_from(["a", "  b", "", "c {"]), max_size=5),
    st.lists(st.sampled_from(ROWS), max_size=7),
)
def test_any_patch_is_applied_or_refused_and_removes_only_lines_that_it_marks(lines, rows):
    try:
        result = apply("".join(f"{line}\n" for line in lines), parse("\n".join(rows)))
    except ToolError:
        return
    kept = [line for line in result.split("\n") if line]
    assert sum(line not in kept for line in lines if line) <= sum(
        row.lstrip().startswith("-") for row in rows
    )
