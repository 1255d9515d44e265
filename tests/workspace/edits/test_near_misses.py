"""Edits that could be read in two ways: the answer says which was taken, or nothing is written."""

import pytest

SHELL = "f() {\n    echo hi\n    echo z\n}\n"
PYTHON = "def f():\n    x = 1\n    return x\n"
FAR = "x\n" + "y\n" * 50 + "  return None\n"
TABLE = "id\tname\n1\tBob\nAnn\n"


@pytest.mark.parametrize(
    ("before", "old", "new"),
    [
        (SHELL, "echo hi", "cat <<EOF\nhi\nEOF"),
        (SHELL, "  echo hi", "  cat <<-'end' | sort\nhi\nend"),
        (SHELL, "echo hi", "echo 'a\nb'"),
        (SHELL, "echo hi", 'echo "a\nb"\n    echo c'),
        (PYTHON, "x = 1", 'x = """a\nb\n"""'),
        (PYTHON, "  x = 1", "  x = f'''a\n  b'''"),
        ("{\n\tq := 1\n\tz()\n}\n", "q := 1", "q := `a\nb`"),
        ("def f():\n    return 1\n", "return 1", "return 2\nprint(f())"),
    ],
)
def test_an_exact_match_takes_strings_and_heredocs_literally_and_says_so(site, server, before, old, new):
    site.write("f", before)
    assert "as given" in server.ok("replace_in_file", path="f", old_text=old, new_text=new)
    assert site.read("f").decode() == before.replace(old, new)


@pytest.mark.parametrize(
    ("before", "old", "new", "cause"),
    [
        (PYTHON, "return x", "y = 2\nprint(y)", "indented by 4 spaces"),
        (PYTHON, "x = 1", "x = 1\ndef g():", "unclear"),
        (PYTHON, "x = 1", "x = 1\nif y:\n    z = 2", "unclear"),
        (PYTHON, "x =", "y = 2\nx =", "unclear"),
        ("f {\n        b\n        c\n}\n", "b", "b\n    .map(d)", "unclear"),
        (SHELL, "echo hi", "echo hi\necho a\n}\ng() {\n    echo b\n}", "unclear"),
        (SHELL, "echo hi", "PATH=/a:\\\n/b", "unclear"),
        ("f() {\n  a;\n  b;\n}\n", "a;", "a;\n#endif\nc;", "unclear"),
        ("Fruit\n  apple\n  pear\n", "apple", "apple\nGreen fruit", "unclear"),
        ('x = """a:\n  b\n  c\n"""\n', "b", "b\nd", "unclear"),
        ("f {\n  b\n    .c\n}\n", "b", "if (a) {\n    d\n  }\n  b", "unclear"),
        ("f {\n      b\n\t  c\n}\n", "b", "if a; then\n\tb", "unclear"),
        ("f:\n  go(a,\n  z", "go(a,", "go(a,\n   b)", "indented by 2 spaces"),
        (PYTHON, "  x = 1", '  x = """a\n  b"""\n  y = 2', "unclear"),
        ('x = """\n    a\n    c\n"""\n', "  a", "  a\n  b", "unclear"),
        (SHELL, "echo hi\necho z", "cat <<EOF\nhi\nEOF\necho z", "heredoc"),
        (PYTHON, "x = 1\nreturn x", 'x = """a\nb"""\nreturn x', "multi-line string"),
        ("x = [\n    missing,\n]\n", "404: missing,", "410: gone,", "not found"),
        ("x = [\n    missing,\n]\n", "2: missing,", "410: gone,", "not found"),
        (TABLE, "7\tAnn", "7\tEve", "3|Ann"),
        (FAR, "2|    return None", "2|    return 5", "52|  return None"),
        ("a\n  b\n", "  b  ", "  b", "there already"),
        (PYTHON, "x = 1", "  x = 2", "indented by 4 spaces"),
        (PYTHON, "\xa0\xa0x = 1", "\xa0\xa0x = 2", "indented as in the file"),
        ("a\n\xa0\xa0b\n", "  b", "  c", "indented as in the file"),
    ],
)
def test_an_edit_that_would_be_a_guess_is_refused(site, server, before, old, new, cause):
    site.write("f", before)
    assert cause in server.fails("replace_in_file", path="f", old_text=old, new_text=new)
    assert site.read("f").decode() == before


@pytest.mark.parametrize(
    ("before", "old", "new", "after", "said"),
    [
        ("a:\n    b\n", "  b", "  b\n  c", "a:\n    b\n    c\n", "re-indented"),
        ("a:\n    b\n", "b", "    b\n    c", "a:\n    b\n    c\n", "not doubled"),
        ("a:\n    b\n", "b", "c\n\nb", "a:\n    c\n\n    b\n", "re-indented"),
        ("a:\n  b\n  c\n", "b", "b\n# d", "a:\n  b\n  # d\n  c\n", "re-indented"),
        ("a:\n  b\n  c\n", "b", "b \\\nd", "a:\n  b \\\n  d\n  c\n", "re-indented"),
        ("a:\n    b\n", "b", "    c", "a:\n    c\n", "not doubled"),
        ("a:\n  b\n  c\n", "b\n  c", "  b\n  d", "a:\n  b\n  d\n", "not doubled"),
        ("a\r\nb\r\n", "a\n", "x", "x\r\nb\r\n", "line break, which was kept"),
        ("a:\n  b\n  c\n", "b\n", "", "a:\n  c\n", "removed with it"),
        ("a\r\nb\r\n", "a\r\nb", "a\nx\nb", "a\nx\nb\r\n", "end in LF, as given, and the file now has mixed"),
        ("a\nb\n", "a", "a\r\nx", "a\r\nx\nb\n", "end in CRLF"),
        ("a\nb\n\n\nc\n", "b \n\n\n", "b\n", "a\nb\nc\n", "fitted"),
        ("a\n\n\nb\n", "\n\nb ", "\nb", "a\n\nb\n", "fitted"),
        ("a\nb\nc\n", "\nb \n\n\n", "x\n", "a\nx\nc\n", "fitted"),
        ("a\nb\n", "\n2|b", "\n2|c", "a\nc\n", "fitted"),
        ("a\n", "a", "a", "a\n", "unchanged"),
        (
            "class A:\n    def f():\n        pass\n",
            "def f():\n    pass",
            'def f():\n    """A.\n\n    B\n    """',
            'class A:\n    def f():\n        """A.\n\n        B\n        """\n',
            "fitted",
        ),
    ],
)
def test_what_a_diff_does_not_show_is_said(site, server, before, old, new, after, said):
    site.write("f", before)
    assert said in server.ok("replace_in_file", path="f", old_text=old, new_text=new)
    assert site.read("f").decode() == after


@pytest.mark.parametrize(
    ("before", "old", "new"),
    [
        ("a:\n  b\n", "b", "  b"),
        ("a:\n  b\n  c\n", "b\n  c", "  b\n    d"),
        ("f(\na)\n", "f(\n", "f("),
        ("f \\\n a\n", "f \\\n", "f"),
        ("a\nb\n", "a\n", "x, "),
        ("a\nb\n", "\nb\n", ""),
    ],
)
def test_lines_can_still_be_indented_or_joined_on_purpose(site, server, before, old, new):
    site.write("f", before)
    server.ok("replace_in_file", path="f", old_text=old, new_text=new)
    assert site.read("f").decode() == before.replace(old, new)


@pytest.mark.parametrize(
    ("before", "patch"),
    [
        ("x = [\n    missing,\n]\n", "-404: missing,\n+410: gone,"),
        (TABLE, "-7\tAnn\n+7\tEve"),
        (FAR, "@@\n-2|  return None\n+2|  return 5"),
        (SHELL, "@@\n echo hi\n+cat <<EOF\n+hi\n+EOF\n echo z"),
    ],
)
def test_a_patch_is_held_to_the_same_rules(site, server, before, patch):
    site.write("f", before)
    assert "othing was changed" in server.fails("apply_file_patch", path="f", patch=patch)
    assert site.read("f").decode() == before


def test_a_new_key_in_a_patch_with_pasted_numbers_keeps_its_number(site, server):
    site.write("f", "a\nb\n")
    server.ok("apply_file_patch", path="f", patch="@@\n 1|a\n+404: gone\n 2|b")
    assert site.read("f") == b"a\n404: gone\nb\n"


def test_a_file_of_very_many_lines_takes_only_exact_edits(site, server):
    site.write("f", "a\n" * 500_001 + "last\n")
    assert "must match exactly" in server.fails("replace_in_file", path="f", old_text="last ", new_text="b")
    assert "500000 lines" in server.fails("apply_file_patch", path="f", patch="-last\n+b")
    assert server.fails("insert_after_marker", path="f", marker="lest", content="b").endswith("not found.")
    server.ok("replace_in_file", path="f", old_text="last", new_text="b")
    assert site.read("f").endswith(b"a\nb\n")
