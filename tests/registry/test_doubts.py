"""Under `small`, a call that is often sent in place of another is turned into the one that the user wants."""

import pytest

from tests.features.documents import made
from tests.harness import free_port
from tests.registry.test_hearing import ASKING, CODE, FIX, RUN, TEST
from tests.registry.test_next_call import advised

RENAME = {"path": "sums.py", "old_text": "double", "new_text": "twice"}


@pytest.fixture
def project(site):
    site.write("sums.py", CODE)
    site.write("test_sums.py", TEST)


@pytest.mark.parametrize(
    ("asked", "call"),
    [
        (FIX, {"command": RUN}),
        ("Rename `double` to twice.", {"path": ".", "old_text": "double"}),
        ("Rename double to twice.", {"path": "."}),
        ("Rename double to twice, but only in sums.py.", {}),
    ],
)
def test_a_new_name_for_shared_code_waits_for_the_request(site, project, small, asked, call):
    assert ASKING in small.fails("replace_in_file", **RENAME)
    assert site.read("sums.py") == CODE.encode()
    assert advised(small.ok("search_files", query=asked)) == call


@pytest.mark.parametrize("repeats_request", [True, False])
def test_a_doubted_edit_goes_through_when_it_is_sent_again(site, project, small, repeats_request):
    small.fails("replace_in_file", **RENAME)
    if repeats_request:
        small.ok("search_files", query="Give it a better name, just there.")
    small.ok("replace_in_file", **RENAME)
    assert b"def twice" in site.read("sums.py")


def test_a_new_name_that_the_user_did_not_ask_for_is_turned_to_the_value(site, small):
    site.write("a.toml", "debug = true\nport = 1\n")
    assert ASKING in small.fails("replace_in_file", path="a.toml", old_text="debug", new_text="debug_off")
    assert advised(small.ok("search_files", query="Switch debug off."))["old_text"] == "debug = true"
    small.ok("replace_in_file", path="a.toml", old_text="true", new_text="false")


@pytest.mark.parametrize(
    ("guess", "asked", "line"),
    [
        ("plumber retired", "Get rid of the plumber in list.txt, he retired.", "Plumber: 555"),
        ("oat milk", "Remove the oat milk from list.txt.", None),
        ("the flour", "Add milk to the list.", None),
        ("milk man", "Who is the milk man?", None),
        ("old vet", "Remove the vet, he is old.", None),
    ],
)
@pytest.mark.parametrize("saved", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_missed_removal_gets_only_the_line_that_the_request_means(site, small, guess, asked, line, saved):
    site.write("list.txt", "# List\r\nPlumber: 555\r\nmilk\r\nVet: 1\r\nVet: 2\r\n".encode(saved))
    assert ASKING in small.fails("delete_line", path="list.txt", text=guess)
    assert advised(small.ok("search_files", query=asked)).get("text") == line


@pytest.mark.parametrize(
    ("asked", "call"),
    [
        ("Give a/draft.txt the name offer.txt.", {"src": "a/draft.txt", "dst": "a/offer.txt"}),
        ("Which name is better for draft.txt, offer.txt?", {}),
        ("Change the name in draft.txt to offer.txt.", {}),
        ("draft.txt should be called offer.txt and live in b/.", {}),
    ],
)
def test_a_new_name_for_a_file_gets_the_move(site, small, asked, call):
    site.write("a/draft.txt", "Summer\n")
    small.fails("replace_in_file", path="a/draft.txt", old_text="offer.txt", new_text="offer.txt")
    order = advised(small.ok("search_files", query=asked))
    assert {name: order[name] for name in order.keys() & {"src", "dst"}} == call


def test_a_removal_is_spelt_out_whatever_tool_was_guessed(site, small):
    site.write("bring.txt", "tea\nextension lead\n")
    site.write("hall.txt", "Hall: Old Mill\n")
    assert ASKING in small.ok("search_files", query="bring.txt")
    order = small.ok("search_files", query="The hall has an extension lead, so take it off bring.txt.")
    assert advised(order) == {"path": "bring.txt", "text": "extension lead"}


@pytest.mark.parametrize(("value", "call"), [(60, {"path": "a.json", "old_text": '"free": 60'}), (75, {})])
def test_a_change_is_spelt_out_unless_it_is_made(site, small, value, call):
    site.write("a.json", f'{{\n"free": {value},\n"b": 1\n}}\n')
    assert ASKING in small.fails("replace_in_file", path="a.json", old_text="free = 1", new_text="free = 75")
    assert advised(small.ok("search_files", query="Make it free from 75.")) == call


def test_a_server_is_found_by_the_path_that_it_serves(site, small):
    site.write("stock.py", 'ROUTES = ["/stock"]\n')
    small.fails("read_file", path="/path/to/main.go")
    order = small.ok("search_files", query="Get the service running and tell me what /stock returns.")
    assert advised(order) == {"command": "python3 stock.py"}


def test_a_path_on_a_windows_drive_is_outside_the_project(site, small):
    assert advised(small.fails("write_file", path="C:\\Users\\me\\a.txt", content="x")) == {"path": "a.txt"}


def test_the_released_profiles_doubt_nothing(project, server):
    server.ok("replace_in_file", **RENAME)


def test_null_in_place_of_an_entry_becomes_its_removal(site, small):
    site.write("needs.txt", "flask==3\nleftpad==1\n")
    site.write("changes.md", "Faster search\n")
    refusal = small.fails("replace_in_file", path="needs.txt", old_text="leftpad", new_text="null")
    order = small.ok("search_files", query=f"Drop leftpad from the list. {refusal.partition('. ')[2]}")
    small.ok("delete_line", **advised(order))
    assert site.read("needs.txt") == b"flask==3\n"


def test_no_removal_is_ordered_if_two_files_fit_the_request_alike(site, small):
    site.write("a.txt", "lamp\n")
    site.write("b.txt", "lamp\n")
    assert ASKING in small.fails("read_file", path="/path/to/things.json")
    assert "delete_line" not in small.ok("search_files", query="Take the lamp off the list.")


@pytest.mark.parametrize(
    ("asked", "order"),
    [("I oiled the gate, tick it off.", "- [ ] Oil the gate\n"), ("Log it.", "Call append_to_file again.")],
)
@pytest.mark.parametrize("saved", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_line_that_is_there_already_may_be_meant_as_its_update(site, small, asked, order, saved):
    site.write("todo.md", "- [ ] Oil the gate\r\n- [ ] Paint the gate\r\n".encode(saved))
    assert ASKING in small.fails("append_to_file", path="todo.md", content="Oiled the gate.")
    assert order in small.ok("search_files", query=asked)
    small.ok("append_to_file", path="todo.md", content="Oiled the gate.")
    small.ok("append_to_file", path="todo.md", content="Mend the gate")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [("read_file", {}), ("replace_in_file", {"old_text": "100", "new_text": "50"})],
)
@pytest.mark.parametrize(
    ("asked", "is_undo"),
    [("Restore fees.ini to how it was.", True), ("Restore the fees to 70.", False), ("Undo that.", False)],
)
def test_a_file_that_was_just_changed_may_be_wanted_back(site, small, tool, arguments, asked, is_undo):
    site.write("fees.ini", "adult = 85\n")
    small.ok("replace_in_file", path="fees.ini", old_text="85", new_text="58")
    assert ASKING in small.call(tool, path="fees.ini", **arguments).text
    assert ("Call undo_edit." in small.ok("search_files", query=asked)) == is_undo


@pytest.mark.parametrize(
    ("asked", "way_on"), [(FIX, RUN), ("Add 3 in sums.py instead.", "2|    return n + 2")]
)
def test_a_guess_at_tested_code_leads_to_its_test_or_to_its_lines(project, small, asked, way_on):
    assert ASKING in small.fails("replace_in_file", path="sums.py", old_text="x = 17", new_text="x = 18")
    assert way_on in small.ok("search_files", query=asked)


def test_a_runner_that_ran_no_test_gets_the_command_that_does(project, small):
    assert advised(small.fails("run_command", command="python3 -m unittest --fast")) == {"command": RUN}


def test_a_bug_is_sought_in_what_the_tested_code_imports(site, small):
    site.write("sums.py", "from base import add\n\n\ndef double(n):\n    return add(n, n)\n")
    site.write("base.py", "def add(a, b):\n    return a - b\n")
    site.write("test_sums.py", TEST)
    small.fails("run_command", command=RUN)
    assert "return a - b" in small.ok("search_files", query=FIX)


@pytest.mark.parametrize(
    ("asked", "route"),
    [
        ("Start it and fetch http://localhost:1/a/b?x=1 for me.", "/a/b?x=1"),
        ("Start it. What does /count say?", "/count"),
        ("Start /srv/app.py and tell me what it shows.", ""),
        ("Start the server.", None),
        ("Start it, and add a /health route.", None),
    ],
)
def test_a_new_server_is_asked_for_what_the_user_wants(small, asked, route):
    port = free_port()
    assert ASKING in small.ok("run_command", command=f"echo Serving on port {port}; sleep 200")
    command = advised(small.ok("search_files", query=asked)).get("command", "").replace("'", "")
    assert command == ("" if route is None else f"curl -fsS localhost:{port}{route}")


@pytest.mark.parametrize(("verb", "is_read"), [("Summarise", True), ("Add", False)])
def test_an_address_in_the_request_is_read_unless_it_is_to_be_written(small, verb, is_read):
    assert ASKING in small.fails("read_file", path="/path/to/links.md")
    assert ("fetch_content" in small.ok("search_files", query=f"{verb} http://a.example/b")) == is_read


def test_a_page_that_is_read_as_a_file_keeps_its_query(small):
    refusal = small.fails("read_file", path="http://a.example/b", query='the "fee"')
    assert advised(refusal) == {"url": "http://a.example/b", "query": 'the "fee"'}


def test_a_row_of_a_sheet_is_found_with_its_columns(site, small):
    rows = (("title", "copies"), ("Etude", "3"), ("Mass", "264"))
    cells = ("".join(f'<c t="inlineStr"><is><t>{text}</t></is></c>' for text in row) for row in rows)
    site.write("a.xlsx", made.xlsx("".join(f"<row>{row}</row>" for row in cells)))
    assert "columns title|copies] |Mass|264|" in small.ok("search_files", query="Mass")
    assert "title: Mass, copies: 264" in small.ok("read_file", path="a.xlsx", query="copies of the Mass")
    assert "best row" not in small.ok("read_file", path="a.xlsx", query="Etude and Mass")


def test_a_move_into_a_real_folder_keeps_that_folder(site, small):
    site.write("scan.txt", "A piano\n")
    site.write("bills/gas.txt", "Gas\n")
    small.ok("move_file", **advised(small.fails("move_file", src="bills/scan.txt", dst="bills/piano.txt")))
    assert site.read("bills/piano.txt") == b"A piano\n"
