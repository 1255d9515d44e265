"""Code that users wrote against a release keeps working."""

import json
import re
import shutil
import sys
import tomllib

import pytest

from handyman.errors import ConfigError, HandymanError, ToolError
from tests.harness import MODERN_META, ROOT, Answer
from tests.release import interface
from tests.release.python_names import accepts_every_call, describe
from tests.release.recorded import projected


def test_every_public_name_keeps_its_path_members_and_parameters(release):
    broken = []
    for name, members in release.load("python_names.json").items():
        try:
            now = describe(name)
        except (ImportError, AttributeError):
            broken.append(f"{name} is gone")
            continue
        for member, signature in members.items():
            if member not in now:
                broken.append(f"{name} has lost {member or 'its constructor'}")
            elif not accepts_every_call(now[member], signature):
                broken.append(f"{name} {member} was {signature}, and is {now[member]}")
    assert broken == []


@pytest.mark.parametrize(
    ("now", "accepted"),
    [
        ("(a, b=..., *, c=...)", True),
        ("(a=..., b=..., new=..., *, c=..., newer=...)", True),
        ("(a, b=..., c=...)", True),
        ("(a, *, c=...)", False),
        ("(a, b=..., *, renamed=...)", False),
        ("(a, b, *, c=...)", False),
        ("(a, b=..., *, c=..., new)", False),
        ("(a, new=..., b=..., *, c=...)", False),
        ("(a, *, b=..., c=...)", False),
        ("async (a, b=..., *, c=...)", False),
        (None, False),
    ],
)
def test_a_signature_may_only_accept_more(now, accepted):
    assert accepts_every_call(now, "(a, b=..., *, c=...)") is accepted


def test_one_class_catches_every_error():
    assert issubclass(ToolError, HandymanError)
    assert issubclass(ConfigError, HandymanError)


def test_config_keeps_its_names_and_values(site, release):
    released = release.load("config.json")
    assert projected(interface.config_names(site), released) == released


def test_the_console_script_is_declared_and_starts(site):
    target = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]["handyman"]
    program = f"import pkgutil, sys; sys.exit(pkgutil.resolve_name({target!r})())"
    assert (
        site.cli("call", "add", '{"a": 1, "b": 2}', command=[sys.executable, "-c", program]).stdout == "3\n"
    )


@pytest.fixture
def examples(site, release):
    """A server whose toolbox is the release's own tools/editing.py and tools/shell.py, verbatim.

    The tool `write-file` runs the function `write_file`, so the names do not clash with the built-in ones.
    """
    toolbox, entries = site.root / "toolbox", release.load("examples.json")
    (toolbox / "tools").mkdir(parents=True)
    for source in release.folder.glob("*.py.txt"):
        shutil.copy(source, toolbox / "tools" / source.stem)
    tools = [{"name": name.replace("_", "-"), "description": name} | entry for name, entry in entries.items()]
    (toolbox / "tools.json").write_text(json.dumps({"tools": tools}))
    return site.stdio("--toolbox", toolbox)


def test_the_released_editing_module_works_as_a_toolbox(site, examples):
    examples.ok("write-file", path="src/a.txt", content="one\r\ntwo\r\n")
    assert "Appended 1 line to src/a.txt" in examples.ok(
        "append-to-file", path="src/a.txt", content="four\r\n"
    )
    inserted = examples.ok("insert-after-marker", path="src/a.txt", marker="two", content="three")
    assert "Inserted 1 line after line 2" in inserted
    replaced = examples.ok("replace-in-file", path="src/a.txt", old_text="o", new_text="0", replace_all=True)
    assert "Replaced 3 matches" in replaced
    assert "+tw0" in replaced
    examples.fails("replace-in-file", path="src/a.txt", old_text="absent", new_text="x")
    examples.fails("write-file", path="../out/a.txt", content="x")

    examples.ok("delete-file", path="src/a.txt")
    assert not (site.ws / "src/a.txt").exists()
    examples.ok("undo_edit")
    assert "Removed src and 1 entry in it" in examples.ok("remove-directory", path="src", recursive=True)
    assert not (site.ws / "src").exists()
    examples.ok("undo_edit")
    assert site.read("src/a.txt") == b"0ne\r\ntw0\r\nthree\r\nf0ur\r\n"


def test_the_released_shell_module_works_as_a_toolbox(site, examples):
    site.write("src/a.txt", "from the file")
    assert "from the file" in examples.ok("run-command", command="cat a.txt", cwd="src")
    examples.fails("run-command", command="exit 3")

    def start(command):
        return re.search(r"Job: (\w+)", examples.ok("run-command", command=command, background=True))[1]

    quick, slow = start("cat src/a.txt"), start("sleep 300")
    assert "from the file" in examples.ok("get-job", job_id=quick, wait_seconds=50)
    assert "had ended already" in examples.ok("stop-job", job_id=quick)
    assert f"{slow}: sleep 300 | Running" in examples.ok("get-job")
    assert "Stopped" in examples.ok("stop-job", job_id=slow)


def test_a_toolbox_written_from_the_released_manual_works(site):
    site.write("a.txt", "one two three")
    server = site.stdio("--toolbox", interface.PROBE, MCP_MAX_RESULT_CHARS=900)
    assert server.ok("count_words", path="a.txt") == "a.txt has 3 words."
    assert server.fails("refuse", how="raise") == "Raised."
    assert json.loads(server.fails("refuse", how="return")) == {"returned": True}
    outcome = json.loads(server.ok("run_program", command="cat a.txt; exit 3"))
    assert outcome == [{"ok": False, "code": 3, "out": "one two three"}]

    meta = MODERN_META | {"progressToken": "p"}
    answer = Answer(server.request("tools/call", {"name": "every_block", "_meta": meta})["result"])
    assert answer.text == "The cap is 900."
    kinds = [block["type"] for block in answer.result["content"]]
    assert kinds == ["text", "image", "audio", "resource", "resource_link"]
    assert server.receive()["params"] == {"progressToken": "p", "progress": 1, "total": 2, "message": "half"}
