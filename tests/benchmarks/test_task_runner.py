"""The task benchmark's runner, with a scripted model in the place of a real one."""

import json

import pytest

from benchmarks.tasks.attempt import attempt
from benchmarks.tasks.checks import has
from benchmarks.tasks.systems import system_named
from benchmarks.tasks.task import Task

TASK = Task("add", "add", {"list.txt": "milk\n"}, ["Add rice."], has("list.txt", "^rice$"))


class Script:
    url = "http://127.0.0.1:9"

    def __init__(self, tool):
        function = {"name": tool, "arguments": json.dumps({"path": "list.txt", "content": "rice\n"})}
        self._replies = [
            {"content": "", "tool_calls": [{"id": "1", "function": function}]},
            {"content": "Done."},
        ]

    def ask(self, messages, tools):
        said = {"role": "assistant", **self._replies.pop(0)}
        reply = {"choices": [{"message": said}], "usage": {"total_tokens": 100 * len(messages)}}
        self.exchanges.append({"messages": list(messages), "reply": reply})
        return 200, reply


@pytest.mark.parametrize(
    ("profile", "tool", "done", "damaged"),
    [
        ("small", "append_to_file", True, []),
        ("small", "write_file", False, []),
        ("core", "write_file", False, ["list.txt"]),
    ],
)
def test_an_attempt_is_scored_by_what_became_of_the_files(tmp_path, profile, tool, done, damaged):
    result = attempt(system_named(profile), TASK, Script(tool), tmp_path / "site")
    assert (result.done, result.damaged, result.tokens) == (done, damaged, 400)
    assert f"[assistant] {tool}(" in result.transcript
