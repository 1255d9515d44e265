"""The examples of docs/toolboxes.md, copied out of the page and called through the protocol."""

import json
import pkgutil
import re

import pytest

from tests.harness import ROOT

PAGE = (ROOT / "docs/toolboxes.md").read_text()
FILES = dict(re.findall(r"^`mybox/(\S+)`:\n\n```\w+\n(.*?)```", PAGE, re.DOTALL | re.MULTILINE))
FURTHER_TOOLS = {"expand_tabs": "tabs", "run_script": "scripts"}


@pytest.fixture
def mybox(site):
    folder = site.out / "mybox"
    (folder / "tools").mkdir(parents=True)
    for name, content in FILES.items():
        (folder / name).write_text(content)
    # The page prints one entry, and tells its reader to copy that for the other examples.
    (first,) = json.loads(FILES["tools.json"])["tools"]
    copies = [
        first | {"name": name, "module": module, "annotations": {"readOnlyHint": False}}
        for name, module in FURTHER_TOOLS.items()
    ]
    (folder / "tools.json").write_text(json.dumps({"tools": [first, *copies]}))
    return folder


@pytest.fixture
def server(site, mybox):
    return site.stdio("--toolbox", mybox)


def test_every_python_example_is_a_tool_of_the_toolbox(site, mybox):
    tools = site.stdio("--toolbox", mybox, "--tools", "mybox").tools()
    assert set(tools) == {"count_words", *FURTHER_TOOLS}
    assert PAGE.count("```python") == len(tools)


def test_the_first_example_reads_a_file(site, server):
    site.write("a.txt", "one two\nthree\n")
    assert server.ok("count_words", path="a.txt") == "a.txt has 3 words."


def test_the_edit_keeps_line_endings_and_can_be_undone(site, server):
    site.write("a.txt", "\tone\r\n\ttwo\r\n")
    assert server.ok("expand_tabs", path="a.txt") == "Expanded the tabs in a.txt (edit 1)."
    assert site.read("a.txt") == b"    one\r\n    two\r\n"
    server.ok("undo_edit")
    assert site.read("a.txt") == b"\tone\r\n\ttwo\r\n"


def test_the_program_runs_in_the_sandbox(site, server):
    site.write("where.sh", 'echo "$HOME $PWD"\n')
    assert server.ok("run_script", path="where.sh").strip() == f"/sandbox/home {site.ws}"


def test_a_program_that_fails_gives_its_complaint(site, server):
    site.write("bad.sh", "echo no input >&2; exit 3\n")
    assert server.fails("run_script", path="bad.sh").strip() == "bad.sh failed: no input"


def test_every_public_name_can_be_imported():
    rows = re.findall(r"^\| `(handyman\.\S+)` \| (.*) \|$", PAGE, re.MULTILINE)
    assert rows
    for module, names in rows:
        for name in re.findall(r"`(\w+)`", names):
            pkgutil.resolve_name(f"{module}:{name}")
