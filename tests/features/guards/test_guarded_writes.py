"""Writes that look like mistakes: refused under `small`, and remarked on under the other profiles."""

import io
import zipfile

import pytest

from tests.harness import ROOT, looks_failed, snapshot

CODE = "".join(f"def f{n}():\n    return {n}\n" for n in range(30))
LONG = "".join(f"item {n}\n" for n in range(300))
MISTAKES = {
    "a placeholder": (
        "a.py",
        CODE,
        "def f0():\n    return 9\n# ... rest of the code unchanged ...\n",
        "in place of",
    ),
    "nothing": ("a.py", CODE, "", "is empty"),
    "line numbers": ("a.py", "x = 1\ny = 2\n", "1|x = 1\n2|y = 5\n", "line numbers"),
    "a fence": ("a.py", "x = 1\n", "```python\nx = 2\n```\n", "code fence"),
    "broken Python": ("a.py", "def f(a):\n    pass\n", "def f(a:\n    pass\n", "syntax at line 1"),
    "broken JSON": ("a.json", '{"a": 1}\n', '{\n"a": 1\n"b": 2}\n', "syntax at line 2"),
    "broken TOML": ("a.toml", "a = 1\n", "a = 1\nb = \n", "syntax at line 2"),
    "broken YAML": ("a.yaml", "a: 1\n", "a: 1\n b: 2\n", "syntax at line 2"),
    "broken TypeScript": ("a.ts", "f(1);\n", "f(1;\n", "syntax at line 1"),
}
each_mistake = pytest.mark.parametrize(("path", "old", "new", "cause"), MISTAKES.values(), ids=MISTAKES)


def written(server, **arguments):
    """The answer to a write, without the profile's closing sentence."""
    return server.ok("write_file", **arguments).splitlines()[0]


@each_mistake
def test_under_small_a_mistake_is_refused_until_the_model_has_looked_again(
    site, small, path, old, new, cause
):
    site.write(path, old)
    small.ok("read_file", path=path)
    assert cause in small.fails("write_file", path=path, content=new)
    assert "read the file and then send it again" in small.fails("write_file", path=path, content=new)
    assert site.read(path) == old.encode()
    small.ok("read_file", path=path)
    assert cause in small.ok("write_file", path=path, content=new)
    assert site.read(path) == new.encode()


@each_mistake
def test_elsewhere_a_mistake_goes_through_with_a_remark_and_can_be_undone(
    site, server, path, old, new, cause
):
    site.write(path, old)
    answer = server.call("write_file", path=path, content=new)
    assert cause in answer.text
    assert answer.text.endswith("undo_edit takes it back.")
    assert "\n" not in answer.text
    assert not looks_failed(answer.result)
    assert site.read(path) == new.encode()
    server.ok("undo_edit")
    assert site.read(path) == old.encode()


def test_a_blind_overwrite_is_refused_with_the_file_and_the_right_tools(site, small):
    site.write("list.txt", "milk\neggs\n")
    assert small.fails("write_file", path="list.txt", content="rice") == (
        "Nothing was written: list.txt exists, and this would erase lines that you have not read. "
        "The file has:\n1|milk\n2|eggs\nTo add a line, "
        "call append_to_file. To change a part, call replace_in_file.\n"
        "Answer only with that function call, in its tags."
    )
    assert "To erase it all, first read" in small.fails("write_file", path="list.txt", content="rice\n")
    assert site.read("list.txt") == b"milk\neggs\n"
    small.ok("read_file", path="list.txt")
    assert written(small, path="list.txt", content="rice\n") == "Wrote list.txt: 1 line (edit 1)."
    assert written(small, path="list.txt", content="tea\n") == "Wrote list.txt: 1 line (edit 2)."


def test_a_model_that_took_in_the_refusal_may_write_the_file_back_changed(site, small):
    site.write("a.ini", "a=1\nb=2\nc=3\n")
    small.fails("write_file", path="a.ini", content="b=5\n")
    assert written(small, path="a.ini", content="a=1\nb=5\nc=3\n") == "Wrote a.ini: 3 lines (edit 1)."


def test_a_file_too_large_to_compare_is_not_overwritten_in_silence(site, small, server):
    site.write("a.txt", "A line.\n" * 300_000)
    assert "first delete it" in small.fails("write_file", path="a.txt", content="x\n")
    assert "replaced all of the file's earlier text" in server.ok("write_file", path="a.txt", content="x\n")


def test_lines_past_the_window_that_was_read_are_not_lost(site, small, server):
    site.write("a.txt", LONG)
    start = "".join(LONG.splitlines(keepends=True)[:100])
    small.ok("read_file", path="a.txt")
    assert "lines that you have not read" in small.fails("write_file", path="a.txt", content=start)
    server.ok("read_file", path="a.txt")
    assert "it dropped 200 lines that you had not read" in server.ok(
        "write_file", path="a.txt", content=start
    )


def test_a_line_that_changed_since_it_was_shown_is_not_lost(site, small):
    site.write("a.txt", "one\r\ntwo\r\n")
    small.ok("read_file", path="a.txt")
    site.write("a.txt", "one\r\ntwo, by hand\r\n")
    assert "2|two, by hand" in small.fails("write_file", path="a.txt", content="one\nthree\n")


def test_the_models_own_edits_count_as_seen(site, small):
    small.ok("write_file", path="a.txt", content="one\n")
    small.ok("append_to_file", path="a.txt", content="two\n")
    small.ok("replace_in_file", path="a.txt", old_text="one", new_text="uno")
    assert written(small, path="a.txt", content="three\n") == "Wrote a.txt: 1 line (edit 4)."


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("replace_in_file", {"old_text": "(a):", "new_text": "(a:"}),
        ("append_to_file", {"content": "g(\n"}),
        ("insert_after_marker", {"marker": "pass", "content": "g("}),
        ("delete_line", {"text": "pass"}),
        ("apply_file_patch", {"patch": "@@\n-def f(a):\n+def f(a:\n"}),
        ("write_workspace_file", {"content": "def f(a):\n    pass\ng(\n"}),
    ],
)
def test_the_setting_brings_the_refusals_to_every_tool_of_any_profile(site, server, tool, arguments):
    site.write("a.py", "def f(a):\n    pass\n")
    assert "syntax at line" in site.stdio(MCP_GUARDS="strict").fails(tool, path="a.py", **arguments)
    assert site.read("a.py") == b"def f(a):\n    pass\n"
    assert "syntax at line" in server.ok(tool, path="a.py", **arguments)


def test_a_url_cannot_loosen_the_operators_strict_profile(site):
    site.write("a.txt", "mine\n")
    web = site.http("--tools", "small")
    web.url += "?tools=write_file"
    assert "Nothing was written" in web.fails("write_file", path="a.txt", content="x")


def test_a_file_that_was_broken_before_is_edited_without_a_remark(site, small):
    site.write("a.py", "def f(:\nx = 1\n")
    answer = small.ok("replace_in_file", path="a.py", old_text="x = 1", new_text="x = (")
    assert answer.splitlines()[0] == "Replaced 1 match in a.py (edit 1)."


def test_a_new_file_that_is_meant_to_be_broken_is_written_at_the_second_call(site, small):
    assert "send it again" in small.fails("write_file", path="bad.json", content="{")
    small.ok("write_file", path="bad.json", content="{")
    assert site.read("bad.json") == b"{"


def test_under_small_a_bare_name_makes_no_stray_twin(site, small):
    site.write("notes/todo.md", "- one\n")
    assert 'path="notes/todo.md"' in small.fails("write_file", path="todo.md", content="- two\n")
    assert 'path="notes/todo.md"' in small.fails("append_to_file", path="todo.md", content="- two\n")
    assert not (site.ws / "todo.md").exists()


def test_an_appended_line_is_a_new_line_under_small_and_is_shown_joined_elsewhere(site, small, server):
    site.write(".gitignore", "dist")
    small.ok("append_to_file", path=".gitignore", content=".env\n")
    assert site.read(".gitignore") == b"dist\n.env\n"
    site.write(".gitignore", "dist")
    assert server.ok("append_to_file", path=".gitignore", content=".env\n").endswith("it is now: dist.env")
    assert site.read(".gitignore") == b"dist.env\n"


def test_text_never_replaces_a_real_document(site, server):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", "<w/>")
    site.write("letter.docx", packed.getvalue())
    assert "which text would destroy" in server.fails("write_file", path="letter.docx", content="Dear all")
    assert site.read("letter.docx") == packed.getvalue()


def test_text_under_a_documents_name_is_called_plain_text(small, server):
    assert written(small, path="a.pdf", content="Hi").endswith("plain text, not a real .pdf file.")
    assert server.ok("write_file", path="b.pdf", content="Hi").endswith("md_to_pdf makes a real one.")


def test_real_files_written_anew_and_written_back_raise_no_alarm(site, small):
    paths = [*ROOT.glob("handyman/server/**/*.*"), *ROOT.glob("docs/*.md"), ROOT / "tools.json"]
    files = {str(p.relative_to(ROOT)): p.read_text() for p in paths if p.suffix != ".pyc"}
    assert len(files) > 50
    for path, text in files.items():
        assert written(small, path=path, content=text).endswith(").")
    before, stranger = snapshot(site.ws), site.stdio("--tools", "small")
    for path, text in files.items():
        assert written(stranger, path=path, content=text).endswith("(no change).")
    assert snapshot(site.ws) == before
