"""`move_file` and `delete_line`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handyman.workspace.edits.removal import remove_line


@pytest.mark.parametrize(("dst", "path"), [("b.txt", "b.txt"), ("old", "old/a.txt"), ("new/", "new/a.txt")])
def test_a_file_is_renamed_or_moved_into_a_folder_and_back(site, server, dst, path):
    site.write("a.txt", "mine")
    site.write("old/other.txt", "")
    assert server.ok("move_file", src="a.txt", dst=dst) == f"Moved a.txt to {path} (edit 1)."
    assert (site.read(path), (site.ws / "a.txt").exists()) == (b"mine", False)
    server.ok("undo_edit")
    assert (site.read("a.txt"), (site.ws / path).exists()) == (b"mine", False)


def test_a_move_overwrites_nothing_unasked_and_advises_only_what_is_listed(site, server):
    site.write("a.txt", "a")
    site.write("b.txt", "b")
    assert "overwrite=true" in server.fails("move_file", src="a.txt", dst="b.txt")
    assert "overwrite" not in site.stdio("--tools", "small").fails("move_file", src="a.txt", dst="b.txt")
    assert site.read("b.txt") == b"b"


def test_a_name_can_be_changed_to_one_that_looks_the_same(site, server):
    site.write("a\u00a0b.txt", "mine")
    server.ok("move_file", src="a b.txt", dst="a b.txt")
    assert site.read("a b.txt") == b"mine"


@pytest.mark.parametrize("text", ["- Return the books", "return books", "2|- Return the books\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_line_is_removed_by_its_words_and_all_other_bytes_stay(site, server, text, encoding):
    site.write("todo.md", "- Café\r\n- Return the books\r\n\r\n- Books".encode(encoding))
    assert server.ok("delete_line", path="todo.md", text=text).endswith("\n2|- Return the books")
    assert site.read("todo.md") == "- Café\r\n\r\n- Books".encode(encoding)


def test_what_could_mean_two_lines_is_refused_and_a_number_settles_it(site, server):
    site.write("a.txt", "milk\neggs\nmilk\n")
    assert "1|milk\n3|milk" in server.fails("delete_line", path="a.txt", text="milk")
    server.ok("delete_line", path="a.txt", text="3|milk")
    assert site.read("a.txt") == b"milk\neggs\n"


@pytest.mark.parametrize("text", ["rice", "2", "-", " ", "milk\n2 eggs"])
def test_a_text_that_names_no_line_removes_nothing(site, server, text):
    site.write("a.txt", "- milk\n- 2 eggs\n")
    server.fails("delete_line", path="a.txt", text=text)
    assert site.read("a.txt") == b"- milk\n- 2 eggs\n"


_LINES = st.lists(st.tuples(st.text("ab é", max_size=4), st.sampled_from(["\n", "\r\n"])).map("".join))


@given(_LINES, _LINES, st.sampled_from(["\n", "\r\n"]))
def test_only_the_named_line_goes(above, below, ending):
    text = "".join([*above, f"the one{ending}", *below])
    assert remove_line(text, "one") == ("".join(above + below), f"{len(above) + 1}|the one")
