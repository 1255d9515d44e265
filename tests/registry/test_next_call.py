"""A slip that small models really make is answered with the very call that they meant."""

import json
import re

import pytest

from tests.harness import free_port

_STRING = r'"(?:[^"\\]|\\.)*"'


def advised(answer):
    """The arguments that an answer spells out."""
    return {name: json.loads(value) for name, value in re.findall(rf"(\w+)=({_STRING})", answer)}


@pytest.mark.parametrize(
    ("path", "before", "old", "new", "after"),
    [
        ("a.ini", "low = 4\nb = 4\n", "low", "low = 2", "low = 2\nb = 4\n"),
        ("a.py", "\ufeffLOW = 4  # degrees\r\n", "LOW", "2", "\ufeffLOW = 2  # degrees\r\n"),
        ("a.json", '{\n  "port": 80,\n  "b": 1\n}', "port", "81", '{\n  "port": 81,\n  "b": 1\n}'),
        (
            "a.csv",
            "who,voice,phone\nA Wrenn,bass,555-1\n",
            "A Wrenn",
            "555-9",
            "who,voice,phone\nA Wrenn,bass,555-9\n",
        ),
    ],
)
def test_a_name_given_for_its_value_is_answered_with_the_edit(site, small, path, before, old, new, after):
    site.write(path, before.encode())
    answer = small.fails("replace_in_file", path=path, old_text=old, new_text=new)
    assert site.read(path) == before.encode()
    small.ok("replace_in_file", path=path, **advised(answer))
    assert site.read(path) == after.encode()


@pytest.mark.parametrize(
    ("before", "old", "new"),
    [("low = 4\n", "low", "least"), ("x = min(LOW, 4)\n", "LOW", "2"), ("a = 4\n", "a = 4", "a = b = 4")],
)
def test_a_rename_or_an_inlined_value_is_no_such_slip(site, small, before, old, new):
    site.write("a.py", before)
    if new.isidentifier():
        small.fails("replace_in_file", path="a.py", old_text=old, new_text=new)
        assert "again" in small.ok("search_files", query=f"Rename {old} to {new}.")
    small.ok("replace_in_file", path="a.py", old_text=old, new_text=new)
    assert site.read("a.py").decode() == before.replace(old, new)


def test_the_released_profiles_replace_a_name_as_they_are_told(site, server):
    site.write("a.ini", "low = 4\n")
    server.ok("replace_in_file", path="a.ini", old_text="low", new_text="2")
    assert site.read("a.ini") == b"2 = 4\n"


def test_a_row_that_does_not_fit_its_table_is_refused_with_the_columns(site, server, small):
    site.write("a.csv", b'\xef\xbb\xbfname,voice,phone\r\n\r\n"Elm,\r\nAda",alto,1\r\n')
    answer = small.fails("append_to_file", path="a.csv", content="Mira,soprano")
    assert "line 5" in answer and "3 columns name,voice,phone" in answer
    small.ok("append_to_file", path="a.csv", content="Mira,soprano,\n")
    assert "Take care" in server.ok("append_to_file", path="a.csv", content="Jun\n")


@pytest.mark.parametrize("before", ["a,b\n1\n", "a;b\n1;2\n", ""])
def test_a_table_that_was_never_even_is_not_judged(site, small, before):
    site.write("a.csv", before)
    assert "Appended" in small.ok("append_to_file", path="a.csv", content="1,5;2,5\n3\n")


def test_single_quotes_find_double_ones(site, small):
    site.write("a.py", 'a = "x"\n')
    small.ok("replace_in_file", path="a.py", old_text="a = 'x'", new_text="a = 'y'")
    assert site.read("a.py") == b"a = 'y'\n"


def test_a_miss_in_a_file_of_some_lines_points_at_the_nearest(site, small):
    site.write("a.py", "x = 1\n" * 9 + 'print("checking", x)\n')
    small.fails("replace_in_file", path="a.py", old_text="print('Debugging')", new_text="")
    answer = small.ok("search_files", query="Silence the debugging.")
    assert "1|x = 1" in answer and 'nearest lines are:\n10|print("checking", x)\nCall' in answer


def test_a_rename_in_a_guessed_file_leads_to_the_files_that_have_the_name(site, small):
    for path, text in {"a.py": "x = 1\n", "b.py": "calc_fare()\n", "c.py": "calc_fare = 1\n"}.items():
        site.write(path, text)
    change = {"old_text": "calc_fare", "new_text": "fare", "replace_all": True}
    small.ok("replace_in_file", **advised(small.fails("replace_in_file", path="a.py", **change)), **change)
    assert (site.read("b.py"), site.read("c.py")) == (b"fare()\n", b"fare = 1\n")


@pytest.mark.parametrize("declaration", ["function tgl() {}", "tgl = 1;"])
def test_a_name_is_not_advised_to_be_changed_in_one_place(site, small, declaration):
    site.write("a.js", f"{declaration}\ntgl();\n")
    answer = small.fails("replace_in_file", path="a.js", old_text="tgl", new_text="toggle")
    assert 'old_text="tgl" and replace_all=true' in answer and "To change one" not in answer


def test_a_file_is_not_emptied_when_it_was_meant_to_go(site, small):
    site.write("d/old.txt", "Winter\n")
    answer = small.fails("delete_line", path="d/old.txt", text="old.txt")
    assert "call delete_file" in answer and "Winter" not in answer


def test_a_move_of_what_is_not_there_is_not_told_to_take_any_file(site, small):
    site.write("list.txt", "tea\n")
    assert small.fails("move_file", src="lead", dst="b.txt").endswith("The project has: list.txt.")


def test_a_leading_slash_is_named(site, small):
    site.write("d/a", "")
    assert 'path="d/b", without the /' in small.fails("write_file", path="/d/b", content="x")


@pytest.mark.parametrize(
    "command", ["sum.sh 2", "./sum.sh 2", "sh sum.sh 2", "bash sum.sh 2", "bin/sum.sh 2", "python3 sum.py 2"]
)
def test_a_script_that_did_not_start_is_answered_with_the_command(site, server, command):
    site.write("bin/sum.sh", "echo $(($1 + 40))\n")
    site.write("bin/sum.py", "import sys\nprint(int(sys.argv[1]) + 40)\n")
    assert "42" in server.ok("run_command", **advised(server.fails("run_command", command=command)))


@pytest.mark.parametrize("command", ["bash a.sh", "gone.sh"])
def test_a_script_that_ran_or_is_not_there_gets_no_command(site, server, command):
    site.write("a.sh", "cat d/a.sh\n")
    assert "again" not in server.fails("run_command", command=command)


def test_a_guessed_port_leads_to_the_server_that_runs(site):
    site.write("a.txt", "Ahoy")
    small, port = site.stdio("--tools", "small", MCP_SANDBOX_NETWORK="internet"), free_port()
    started = small.ok("run_command", command=f"python3 -u -m http.server -b 127.0.0.1 {port}")
    assert "If that was all" not in started
    # These are curl's words, without its attempt to connect.
    answer = small.fails("run_command", command="echo Failed to connect to localhost port 8; exit 7")
    assert "a.txt" in small.ok("run_command", **advised(answer))


@pytest.mark.parametrize(
    ("path", "old", "new", "moved"),
    [
        ("old/scan.txt", "scan", "piano", "old/piano.txt"),
        ("/path/to/scan.txt", "scan.txt", "piano.txt", "old/piano.txt"),
        ("bills/scan.txt", "scan.txt", "piano.txt", "bills/piano.txt"),
    ],
)
def test_an_edit_of_the_files_own_name_is_answered_with_the_move(site, small, path, old, new, moved):
    site.write("old/scan.txt", "Invoice\n")
    small.ok("move_file", **advised(small.fails("replace_in_file", path=path, old_text=old, new_text=new)))
    assert site.read(moved) == b"Invoice\n"


def test_a_name_that_the_file_has_in_another_case_means_no_move(site, small):
    site.write("notes.md", "# Notes\n")
    assert "move_file" not in small.fails(
        "replace_in_file", path="notes.md", old_text="notes", new_text="ideas"
    )


def test_a_guessed_extension_is_answered_with_the_real_file(site, small):
    site.write("concert/programme.md", "Doors: 18:30\n")
    answer = small.fails("replace_in_file", path="/to/programme.txt", old_text="19:15", new_text="19:16")
    assert "There is concert/programme.md" in answer


def test_an_edit_that_only_trades_quotes_by_mistake_is_refused(site, small):
    site.write("a.py", 'x = "a"\n')
    small.fails("replace_in_file", path="a.py", old_text="x = 'a'", new_text="x = 'a'")
    assert site.read("a.py") == b'x = "a"\n'
