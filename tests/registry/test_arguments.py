import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.harness import FIXTURE_TOOLBOX


@pytest.fixture
def server(site):
    return site.stdio("--toolbox", FIXTURE_TOOLBOX)


REPAIRS = [
    ({"limit": "5", "offset": 1.0e7, "ratio": " 0.5"}, {"limit": 5, "offset": 10_000_000, "ratio": 0.5}),
    ({"limit": "5.0", "flag": "True"}, {"limit": 5, "flag": True}),
    ({"patterns": '["a"]', "options": '{"a": 1}'}, {"patterns": ["a"], "options": {"a": 1}}),
    ({"patterns": "a, b"}, {"patterns": ["a, b"]}),
    ({"status": "Not_Relevant"}, {"status": "not-relevant"}),
    ({"limit": None, "flag": "", "status": "", "patterns": [], "unheard_of": None}, {}),
    ({"limit": 0, "offset": 0, "flag": False}, {"offset": 0, "flag": False}),
    ({"content": '{"a": 1}'}, {"content": '{"a": 1}'}),
    ({"content": 5.0}, {"content": "5"}),
    ({"text": "a", "maxResults": 3}, {"content": "a", "limit": 3}),
    ({"key": ""}, {"key": ""}),
    ({"key": None}, {}),
]


def test_slips_are_repaired(server):
    for given_arguments, expected in REPAIRS:
        assert server.ok("echo", **given_arguments) == json.dumps(expected, separators=(",", ":"))


REFUSALS = [
    ({"limit": "many"}, "'limit' must be a whole number"),
    ({"limit": 1.5}, "whole number"),
    ({"limit": True}, "whole number"),
    ({"limit": 101}, "at least 1 and at most 100"),
    ({"offset": 10**30}, "smaller"),
    ({"ratio": True}, "'ratio' must be a number, not true."),
    ({"ratio": "nan"}, "finite"),
    ({"flag": "perhaps"}, "true or false"),
    ({"content": {"a": 1}}, "a string"),
    ({"content": 1.10}, "a string"),
    ({"key": 1.0}, "a string"),
    ({"content": "\ud83d"}, "surrogate"),
    ({"options": {"a": ["\ud83d"]}}, "surrogate"),
    ({"patterns": [{}]}, "each item is a string"),
    ({"options": "[1]"}, "an object"),
    ({"status": "done"}, "one of open, not-relevant"),
]


def test_what_cannot_be_repaired_is_refused_by_name(server):
    for arguments, cause in REFUSALS:
        assert cause in server.fails("echo", **arguments)


def test_a_refusal_has_one_plain_sentence_for_each_argument(server):
    assert server.fails("add", a="one") == (
        "add did not run. 'a' must be a number, not \"one\". 'b' is required. Use add(a, b)."
    )


@pytest.mark.parametrize(
    ("rule", "good", "bad", "wanted"),
    [
        ({"type": ["integer", "string"], "maximum": 5}, "many", 6, "at most 5"),
        (
            {"type": ["array", "null"], "items": {"type": "boolean"}},
            [True],
            [2],
            "each item is true or false",
        ),
        ({"type": "integer", "minimum": 0.5}, 1, -1, "at least 0.5"),
        ({"type": "integer", "enum": [1.0, 2.0]}, 1, 3, "one of 1.0, 2.0"),
        ({"enum": ["a", "\ud83d"]}, "a", "b", "one of a"),
    ],
)
def test_the_less_common_schemas_of_a_toolbox_hold_too(site, rule, good, bad, wanted):
    schema = {"properties": {"n": rule, "unused": {"enum": []}}}
    tool = {"name": "show", "module": "own", "inputSchema": schema}
    (site.out / "tools").mkdir()
    (site.out / "tools/own.py").write_text("def show(n): return repr(n)")
    (site.out / "tools.json").write_text(json.dumps({"tools": [tool]}))
    server = site.stdio("--toolbox", site.out)
    assert server.ok("show", n=good) == repr(good)
    assert wanted in server.fails("show", n=bad)


def test_other_servers_names_for_arguments_work(site, server):
    server.ok("write_file", file_path="a.txt", contents="one\n")
    server.ok("replace_in_file", filePath="a.txt", old_string="one", new_string="two")
    assert "two" in server.ok("run_command", cmd="cat a.txt")


def test_the_example_that_ollamadev_shows_its_model_works_as_it_stands(site, server):
    site.write("a.txt", "x\n")
    assert server.ok("list_files", path="", recursive=False, max_depth=0.0, max_entries=0.0) == "a.txt"
    assert server.ok("search_files", query="x", path="", pattern_type="", file_glob="") == "a.txt:1:x"
    assert server.ok("run_command", command="true", cwd="", timeout=0.0, max_output=0.0) == "Exit code: 0"


def test_an_unknown_argument_is_noted_by_a_reader_and_stops_a_writer(site, server):
    site.write("d/a.txt", "x\n")
    assert "Did you mean 'line_count'?" in server.ok("read_file", path="d/a.txt", line_cuont=1)
    assert "Did you mean 'recursive'?" in server.fails("remove_directory", path="d", recursiv=True)
    assert "append" in server.fails("write_file", path="d/a.txt", content="y", append=True)
    assert "same argument" in server.fails("delete_file", path="d/a.txt", file="other.txt")
    assert "'content' is required" in server.fails("write_file", path="d/a.txt", content=None)
    assert site.read("d/a.txt") == b"x\n"


def test_an_unknown_tool_gets_the_nearest_name(server):
    error = server.request("tools/call", {"name": "readFile"})["error"]
    assert (error["code"], error["message"]) == (-32602, "Unknown tool 'readFile'. Did you mean 'read_file'?")


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=5,
)
TYPES = {"content": str, "limit": int, "ratio": int | float, "flag": bool, "patterns": list, "options": dict}


@given(arguments=st.dictionaries(st.sampled_from(list(TYPES)), JSON | JSON.map(json.dumps), max_size=2))
def test_a_handler_gets_the_declared_types_and_its_strings_untouched(server, arguments):
    answer = server.call("echo", **arguments)
    if answer.is_error:
        assert answer.text.startswith("echo did not run.")
        return
    received = json.loads(answer.text)
    assert all(isinstance(value, TYPES[name]) for name, value in received.items())
    if isinstance(arguments.get("content"), str):
        assert received.get("content", "") == arguments["content"]
