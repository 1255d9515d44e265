import pytest

from handyman.registry.manifest import parse_tool, read_manifest
from handyman.registry.ranking import rank_tools
from tests.harness import ROOT

TOOLS = read_manifest(ROOT / "tools.json").tools


def best(request, tools=TOOLS):
    return [tool.name for tool in rank_tools(tools, request)]


@pytest.mark.parametrize(
    ("request_", "wanted"),
    [
        ("What does notes.txt say? Show me.", "read_file"),
        ("Erase the build directory", "remove_directory"),
        ("revert my last edit", "undo_edit"),
        ("What's the date?", "today"),
        ("Summarise https://example.org/page", "fetch_content"),
        ("look up the weather online", "web_search"),
        ("turn the report into a PDF", "md_to_pdf"),
        ("stop the background jobs", "stop_job"),
    ],
)
def test_the_tool_for_a_request_is_among_the_first_five(request_, wanted):
    assert wanted in best(request_)[:5]


@pytest.mark.parametrize("name", ["read_file", "write_file", "delete_file", "list_files", "search_files"])
def test_the_words_of_a_name_find_that_tool_before_its_longer_twin(name):
    assert best(name.replace("_", " "))[0] == name


def test_a_tool_that_is_named_comes_first():
    assert best("Use append_to_file to read, search and list files in a folder.")[0] == "append_to_file"


def test_a_request_is_read_before_and_after_a_long_pasted_text():
    pasted = " ".join(f"zz{number}" for number in range(5000))
    assert best(f"Erase the directory. {pasted}")[0] == "remove_directory"
    assert best(f"{pasted} Erase the directory.")[0] == "remove_directory"


def test_a_stop_word_that_tells_tools_apart_counts():
    assert best("Who was it?")[0] == "git_log"


def test_keywords_parameters_and_any_script_count():
    entries = [
        {"name": "a", "keywords": ["umbrella"]},
        {"name": "b", "inputSchema": {"properties": {"postCode": {"type": "string"}}}},
        {"name": "c", "description": "Погода, météo"},
    ]
    tools = [parse_tool(entry, "own") for entry in entries]
    assert [best(words, tools) for words in ("umbrellas?", "my post code", "ПОГОДА", "Météo")] == [
        ["a"],
        ["b"],
        ["c"],
        ["c"],
    ]


@pytest.mark.parametrize("request_", ["", "?!", "the and of", "zzzqqq " * 9000], ids=len)
def test_a_request_that_shares_no_word_finds_nothing(request_):
    assert best(request_) == []
