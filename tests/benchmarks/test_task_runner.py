"""The task benchmark's runner, with a scripted model in the place of a real one."""

import json

import pytest

from benchmarks.tasks.attempt import attempt
from benchmarks.tasks.checks import has
from benchmarks.tasks.relay import Relay
from benchmarks.tasks.systems import system_named
from benchmarks.tasks.task import Task

TASK = Task("add", "add", {"list.txt": "milk\n"}, ["Add rice."], has("list.txt", "^rice$"))


class Script(Relay):
    def __init__(self, tool):
        super().__init__("http://127.0.0.1:9", "scripted", 1)
        function = {"name": tool, "arguments": json.dumps({"path": "list.txt", "content": "rice\n"})}
        self._replies = [
            {"content": "", "tool_calls": [{"id": "1", "function": function}]},
            {"content": "Done."},
        ]

    def ask(self, messages, tools, shape=None):
        said = {"role": "assistant", **(self._replies.pop(0) if tools else {"content": "milk\nrice"})}
        reply = {"choices": [{"message": said}], "usage": {"total_tokens": 100 * len(messages)}}
        self.exchanges.append({"messages": list(messages), "tools": tools, "reply": reply})
        return 200, reply


@pytest.mark.parametrize(
    ("profile", "tool", "done", "damaged"),
    [
        ("small", "append_to_file", True, []),
        ("chat", "append_to_file", True, []),
        ("small", "write_file", False, []),
        ("core", "write_file", False, ["list.txt"]),
    ],
)
def test_an_attempt_is_scored_by_what_became_of_the_files(tmp_path, profile, tool, done, damaged):
    # Chat asks apart for the changed text, and that request counts too.
    tokens = 400 + 200 * (profile == "chat")
    with Script(tool) as relay:
        result = attempt(system_named(profile), TASK, relay, tmp_path / "site")
        relay.shutdown()
    assert (result.done, result.damaged, result.tokens) == (done, damaged, tokens)
    assert f"[assistant] {tool}(" in result.transcript
