"""A call that cannot work is answered with what the next call needs."""

import json
import os
import re
import unicodedata

import pytest

from tests.harness import ROOT

MANIFEST = json.loads((ROOT / "tools.json").read_text())
AFTER_A_READ = "\n" + MANIFEST["profiles"]["small"]["wording"]["read_file"]["then"]


@pytest.mark.parametrize(
    ("stored", "given"),
    [
        ("rules.md", "rules.md\n"),
        ("rules.md", " `rules.md` "),
        ("rules.md", '"rules.md"'),
        ("rules.md", "**rules.md**"),
        ("rules.md", "rules.md\u200b"),
        ("src/a.py", "src\\a.py"),
        (unicodedata.normalize("NFD", "Küche/Gemüse.txt"), "Küche/Gemüse.txt"),
        ("Gemüse.txt", unicodedata.normalize("NFD", "Gemüse.txt")),
        ("9.41\u202fAM.txt", "9.41 AM.txt"),
        ("it’s  mine.txt", "it's mine.txt"),
    ],
)
def test_a_name_as_models_write_it_is_the_one_evident_file(site, server, stored, given):
    site.write(stored, "# one\n")
    assert server.ok("read_file", path=given) == f"1|# one\n[Lines 1-1 of 1.]\n[This is {stored}.]"
    assert server.ok("write_file", path=given, content="# two\n").startswith(f"Wrote {stored}:")
    files = [path for path in site.ws.rglob("*") if path.is_file() and ".mcp_cache" not in path.parts]
    assert [(str(path.relative_to(site.ws)), path.read_text()) for path in files] == [(stored, "# two\n")]


def test_a_new_name_is_tidied_but_an_odd_name_that_exists_is_taken_as_it_is(site, server):
    assert server.ok("write_file", path="docs\\new.md\n", content="x").startswith("Created docs/new.md:")
    site.write("a.txt", "plain")
    site.write("a.txt ", "odd")
    assert server.ok("read_file", path="a.txt ").startswith("1|odd")


@pytest.mark.parametrize("path", [" ../out/a.txt", "..\\out\\a.txt", "`.git/config`", ".git\\config"])
def test_tidying_opens_no_way_around_the_rules(site, server, path):
    assert re.search("outside|read-only", server.fails("write_file", path=path, content="x"))
    assert list(site.out.iterdir()) == []


def test_a_name_that_cannot_be_typed_is_read_by_its_listed_name(site, server):
    site.write(os.fsdecode(b"caf\xe9.txt"), "latte")
    assert server.ok("read_file", path=server.ok("list_files")).startswith("1|latte")


@pytest.mark.parametrize("given", ["core.py", "/core.py", "/path/to/your/core.py", "lib/Core.py"])
def test_a_name_in_the_wrong_place_gets_the_real_path(site, server, small, given):
    site.write("src/pkg/core.py", "x = 1\n")
    assert server.fails("read_file", path=given).endswith('Call read_file again with path="src/pkg/core.py".')
    assert (
        small.ok("read_file", path=given)
        == "1|x = 1\n[Lines 1-1 of 1.]\n[This is src/pkg/core.py.]" + AFTER_A_READ
    )
    assert "src/pkg/core.py" in small.fails("delete_file", path=given)
    assert site.read("src/pkg/core.py") == b"x = 1\n"


def test_a_read_overlooks_a_guessed_extension_or_spelling_but_no_other_name(site, small):
    site.write("flat/lease.md", "rent\n")
    assert small.ok("read_file", path="/path/to/lease.txt").endswith(
        "[This is flat/lease.md.]" + AFTER_A_READ
    )
    assert "[This is flat/lease.md.]" in small.ok("read_file", path="leases.txt")
    assert "The project has: flat/lease.md." in small.fails("read_file", path="other.txt")


def test_a_name_that_two_files_have_is_not_guessed(site, small):
    site.write("a/util.py", "")
    site.write("b/util.py", "")
    assert "a/util.py, b/util.py. Call read_file again" in small.fails("read_file", path="util.py")


def test_a_missed_name_shows_the_real_ones_with_the_most_alike_first(site, server):
    for path in ("bills.csv", "lists/shopping.txt"):
        site.write(path, "")
    assert server.fails("read_file", path="shopping_list.txt").endswith('with path="lists/shopping.txt".')
    assert "lists/shopping.txt, bills.csv. Call read_file again" in server.fails("read_file", path="stop.txt")
    assert 'path="' not in server.fails("delete_file", path="shopping_list.txt")


def test_a_new_file_outside_the_workspace_is_given_a_place_inside(site, server):
    site.write("notes/a.txt", "mine")
    for given, place in {"/home/user/notes/b.txt": "notes/b.txt", "/path/to/b.txt": "b.txt"}.items():
        assert server.fails("write_file", path=given, content="x").endswith(f'with path="{place}".')


@pytest.mark.parametrize(
    ("tools", "dst", "place"),
    [
        ("small", "b.txt", "notes/b.txt"),
        ("small", "./b.txt", "b.txt"),
        ("small", "notes\\b.txt", "notes/b.txt"),
        ("small", "a.txt", "a.txt"),
        ("all", "b.txt", "b.txt"),
    ],
)
def test_a_small_models_new_name_keeps_the_file_in_its_folder(site, tools, dst, place):
    site.write("notes/a.txt", "mine")
    site.stdio("--tools", tools).ok("move_file", src="notes/a.txt", dst=dst)
    assert site.read(place) == b"mine"


def test_a_rename_by_bare_names_is_kept_in_the_files_folder(site, small):
    site.write("notes/a.txt", "mine")
    assert 'src="notes/a.txt" and dst="notes/b.txt".' in small.fails("move_file", src="a.txt", dst="b.txt")


@pytest.mark.parametrize(
    ("tool", "arguments", "parameter"),
    [
        ("run_command", {"command": "ls", "cwd": "/path/to/your/project"}, "cwd"),
        ("run_command", {"command": "ls", "cwd": "project"}, "cwd"),
        ("list_files", {"path": "project_folder"}, "path"),
        ("search_files", {"query": "x", "path": "project_folder"}, "path"),
    ],
)
def test_an_invented_folder_shows_what_is_there(site, server, tool, arguments, parameter):
    site.write("src/a.py", "")
    assert f"src, src/a.py. Call {tool} again without {parameter}" in server.fails(tool, **arguments)


def test_a_missed_edit_shows_the_lines_to_copy(site, server):
    site.write("short.ini", "[web]\nport = 3000\n")
    site.write("long.ini", "".join(f"key{n} = {n}\n" for n in range(300)) + "port = 3000\n")
    edit = {"old_text": "port = 80", "new_text": "port = 9"}
    again = "\nCall replace_in_file again, with old_text copied from these lines."
    assert server.fails("replace_in_file", path="short.ini", **edit).endswith(
        f"1|[web]\n2|port = 3000{again}"
    )
    assert server.fails("replace_in_file", path="long.ini", **edit).endswith(f":\n301|port = 3000{again}")


def test_an_edit_of_the_wrong_file_names_the_file_that_has_the_text(site, server):
    site.write("main.py", "import settings\n")
    site.write("conf/settings.py", "RETRIES = 3\n")
    answer = server.fails("replace_in_file", path="main.py", old_text="RETRIES = 3", new_text="RETRIES = 5")
    assert "That text is in conf/settings.py." in answer


def test_an_edit_that_was_made_already_says_so(site, server):
    site.write("a.py", "x = 1\nRETRIES = 50\n")
    answer = server.fails("replace_in_file", path="a.py", old_text="RETRIES = 3", new_text="RETRIES = 50")
    assert answer == "The change is already in the file: a.py has new_text, not old_text.\n2|RETRIES = 50"
    answer = server.fails("replace_in_file", path="a.py", old_text="RETRIES = 3", new_text="RETRIES = 5")
    assert "already" not in answer


def test_a_long_files_first_window_says_how_to_find_a_thing_in_the_rest(site, server):
    site.write("a.txt", "line\n" * 300)
    assert "search_files" in server.ok("read_file", path="a.txt").splitlines()[-1]
    assert "search_files" not in server.ok("read_file", path="a.txt", line_start=101)


def test_a_repeated_failure_gets_a_plainer_answer(server):
    first, second = (server.fails("read_file", path="a.txt") for _ in range(2))
    assert "Do not send it again" in second.removeprefix(first)
    assert "Do not send it again" not in first + server.fails("read_file", path="b.txt")


def test_an_object_is_written_out_as_the_content_of_a_json_file(site, server):
    server.ok("write_file", path="package.json", content={"name": "é", "files": []})
    assert site.read("package.json").decode() == '{\n  "name": "é",\n  "files": []\n}\n'
    assert "'content' must be a string" in server.fails("write_file", path="a.py", content={"a": 1})


@pytest.mark.parametrize("nothing", ["null", "None", "undefined", "N/A", "<optional>"])
def test_a_placeholder_counts_as_no_value_unless_it_could_be_meant(site, server, nothing):
    site.write("a.txt", f"is {nothing}\n")
    unused = dict.fromkeys(["path", "file_glob", "pattern_type", "max_results", "case_sensitive"], nothing)
    assert server.ok("search_files", query=nothing, **unused) == f"a.txt:1:is {nothing}"


def test_a_time_in_another_unit_is_converted_or_refused_with_the_unit(server):
    assert "Timed out after 0 s" in server.fails("run_command", command="sleep 60", timeout="50ms")
    for timeout in ("2 min", 120_000):
        assert server.ok("run_command", command="true", timeout=timeout) == "Exit code: 0"
    assert "(in seconds) must be" in server.fails("run_command", command="true", timeout=7200)


@pytest.mark.parametrize("window", [{"line_count": 30}, {"end_line": 30}])
def test_read_workspace_file_takes_a_window(site, server, window):
    site.write("a.txt", "line\n" * 300)
    assert server.ok("read_workspace_file", path="a.txt", **window).count("line\n") == 30


@pytest.mark.parametrize(
    ("request_", "tool"),
    [
        ("restore deleted files", "undo_edit"),
        ("read pdf", "read_file"),
        ("find file by name", "list_files"),
    ],
)
def test_find_tools_puts_the_tool_that_does_it_first(site, request_, tool):
    assert site.stdio("--tools", "lean").ok("find_tools", query=request_).splitlines()[1].startswith(tool)


_STUMBLES = [
    {},
    {"path": "missing.txt", "src": "missing.txt", "key": "missing", "edit_id": "99", "job_id": "j0"},
    {"path": "folder", "url": "./a.txt", "old_text": "", "marker": "", "edit_id": "x", "name": "missing"},
    {
        "path": "long.txt",
        "content": "x",
        "old_text": "",
        "url": "two words",
        "src": "a.py",
        "dst": "long.txt",
    },
    {"path": "a.py", "content": "(", "patch": "<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE\n"},
    {"path": "new.pdf", "content": "x", "command": "sleep 60", "background": True},
    {"command": "git checkout -- a.py", "path": "a.py", "query": "", "keyword": "missing"},
]


@pytest.mark.parametrize("profile", [name for name in MANIFEST["profiles"] if name != "lean"])
def test_no_answer_names_a_tool_that_the_client_lacks(site, profile):
    closed = "http://127.0.0.1:9"
    server = site.stdio(
        "--tools", profile, MCP_SEARXNG_URL=closed, OLLAMA_URL=closed, CF_COMPUTER_BASE_URL=closed
    )
    site.git("init")
    offered = server.tools()
    lacked = {tool["name"] for tool in MANIFEST["tools"] if "_" in tool["name"]} - offered.keys()
    for tool in (tool for tool in MANIFEST["tools"] if tool["name"] in offered):
        schema = tool["inputSchema"]
        usual = dict.fromkeys(schema.get("required", ()), "x") | tool.get("example", {}) | {"url": closed}
        for stumble in _STUMBLES:
            site.write("long.txt", "line\n" * 9000)
            site.write("a.py", "x = 1\n")
            site.write("folder/b.txt", "")
            site.git("add", "a.py")
            site.write("a.py", "x = 2\n")
            arguments = {k: v for k, v in (usual | stumble).items() if k in schema["properties"]}
            answer = server.call(tool["name"], **arguments).text
            assert not lacked & set(re.findall(r"\w+", answer)), (tool["name"], arguments, answer)
    assert not lacked & set(re.findall(r"\w+", json.dumps(list(offered.values()))))


def test_a_repair_never_widens_what_a_destructive_call_touches(site, server):
    for path in ("keep.log", "cache/a", "src/config.json", "x2.md"):
        site.write(path, "mine")
    server.fails("run_command", command="rm *.log", cwd="<build folder>")
    server.fails("remove_directory", path="*cache*", recursive=True)
    assert 'path="' not in server.fails("delete_file", path="old/config.json")
    server.ok("write_file", path="x².md", content="new")
    assert [site.read(path) for path in ("keep.log", "cache/a", "x2.md")] == [b"mine"] * 3


def test_another_file_of_a_series_is_not_advised(site, small):
    site.write("log_2024.txt", "")
    assert 'call write_file with path="log_2025.txt"' in small.fails(
        "append_to_file", path="log_2025.txt", content="x"
    )


def test_a_refusal_shows_nothing_that_the_clients_tools_could_not(site):
    site.write("secret.txt", "hunter2\n")
    server = site.stdio("--tools", "write_file,delete_file", MCP_GUARDS="strict")
    assert "hunter2" not in server.fails("write_file", path="secret.txt", content="x")
    assert server.fails("delete_file", path="b.txt") == "b.txt was not found."


def test_under_small_a_part_of_a_longer_name_or_number_is_left(site, small):
    site.write("a.txt", "58 158 58.5 0.58 a_58 58\n")
    answer = small.ok("replace_in_file", path="a.txt", old_text="58", new_text="7", replace_all=True)
    assert "it was left" in answer
    assert site.read("a.txt") == b"7 158 58.5 0.58 a_58 7\n"


def test_a_small_model_gets_each_note_beside_its_key(small):
    small.ok("store_context", key="locker", content="6283")
    assert small.ok("query_context", keyword="my locker") == "locker: 6283"
    assert small.ok("query_context").endswith(": 6283")


def test_a_listing_or_a_note_that_is_missed_leads_on_to_the_files(site, server, small):
    site.write("notes/a.txt", "The gate code is 4711.\n")
    assert "notes/a.txt:1:The gate" in server.ok("list_files", pattern="gate")
    assert "notes/a.txt:1:The gate" in small.ok("query_context", keyword="my gate code")
    assert "It has: notes/a.txt." in server.fails("read_file", path="notes")
    assert (
        small.ok("read_file", path="notes") == small.ok("read_file", path=".") == "notes/a.txt" + AFTER_A_READ
    )
