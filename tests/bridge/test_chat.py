"""`handyman chat`, as a process with pipes and with a terminal."""

import fcntl
import os
import select
import subprocess
import termios
import threading

import pytest

from tests.bridge.helpers import Raw, Say, both_apis, call
from tests.harness import HANDYMAN, PATIENCE, processes_with, unique_seconds, wait_until


class Keyboard:
    """A chat on a pseudo-terminal."""

    def __init__(self, site, model):
        self._terminal, far_end = os.openpty()
        self.process = subprocess.Popen(
            [*HANDYMAN, "chat"],
            env=site.environment(TERM="dumb", **model.variables),
            stdin=far_end,
            stdout=far_end,
            stderr=far_end,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),  # noqa: PLW1509
        )
        os.close(far_end)
        self._unread = b""

    def after(self, text, keys=""):
        """Waits for `text`, types `keys`, and gives what was shown up to there."""
        while text.encode() not in self._unread:
            assert select.select([self._terminal], [], [], PATIENCE)[0], self._unread
            self._unread += os.read(self._terminal, 4096)
        shown, _, self._unread = self._unread.partition(text.encode())
        self.type(keys)
        return shown.decode()

    def type(self, keys):
        os.write(self._terminal, keys.encode())

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._terminal)


@pytest.fixture
def keyboard(site, model):
    keyboard = Keyboard(site, model)
    yield keyboard
    keyboard.close()


@both_apis
def test_one_prompt_puts_the_answer_on_stdout_and_the_calls_on_stderr(chat, model, site):
    site.write("a.txt", "alpha\n")
    model.plays('{"name": "read_file", "arguments": {"path": "a.txt"}}', "<think>Hm.</think>It says alpha.")
    done = chat("What", "is in a.txt?", "--model", "tiny")
    assert (done.returncode, done.stdout) == (0, "It says alpha.\n")
    assert done.stderr.startswith('* read_file {"path":"a.txt"}\n  ')
    assert (model.said("user"), model.requests[0]["model"]) == (["What is in a.txt?"], "tiny")


@both_apis
def test_words_are_shown_before_the_reply_has_ended(model, site):
    gate = threading.Event()
    model.plays(Say("The start", gate=gate, ends=False))
    process, _ = site.spawn([*HANDYMAN, "chat", "Hi"], None, model.variables)
    assert process.stdout.read(9) == b"The start"
    assert process.poll() is None
    gate.set()
    assert process.wait(PATIENCE) == 1


def test_a_reader_that_leaves_ends_it_quietly(model, site):
    model.plays("Nobody reads this.")
    process, log = site.spawn([*HANDYMAN, "chat", "-"], None, model.variables)
    process.stdout.close()
    process.stdin.write(b"Hi")
    process.stdin.close()
    assert (process.wait(PATIENCE), log.read_text()) == (1, "")


@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-16", "\r\n"), ("utf-8-sig", "\r"), ("cp1252", "\r\n")]
)
@pytest.mark.parametrize(("flags", "prompts"), [(["-"], ["Café?\nMore.\n"]), ([], ["Café?", "More."])])
def test_prompts_from_a_file_arrive_the_same_however_it_was_saved(
    model, site, encoding, ending, flags, prompts
):
    model.plays("Yes.", "No.")
    process, _ = site.spawn([*HANDYMAN, "chat", *flags], None, model.variables)
    process.communicate(f"Café?{ending}More.{ending}".encode(encoding))
    assert (process.returncode, model.said("user")) == (0, prompts)


def test_an_error_is_one_line_and_status_1(chat, model):
    model.plays(Raw(404, {"error": "model 'qwen3:30b' not found"}))
    done = chat("Hi")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "ollama pull qwen3:30b" in done.stderr


def test_with_no_terminal_a_destructive_call_is_declined_unless_yes(chat, model, site):
    file = site.write("f", "")
    model.plays(*[call("run_command", command="rm f"), "Done."] * 2)
    assert "--yes" in chat("Remove f.", stdin="y\n").stderr
    assert model.said("tool")[0].startswith("Declined")
    assert file.exists()
    chat("--yes", "Remove f.")
    assert not file.exists()


def test_the_flags_that_limit_tools_hold(chat, model, site):
    model.plays(call("write_file", path="f", content=""), "No.", "Hello.")
    assert "read-only" in chat("--read-only", "--yes", "Write f.").stderr
    assert not (site.ws / "f").exists()
    chat("--tools", "add,today", "Hi")
    assert set(model.offered()) == {"add", "today"}


def test_piped_lines_are_a_conversation_and_a_dash_is_one_prompt(chat, model):
    model.plays("One.", "Two.", "Three.", "Four.")
    assert chat(stdin="\ufeffa\r\n\r\nb\r\n/clear\nc\n/exit\nd\n").stdout == "One.\nTwo.\nThree.\n"
    assert [model.said("user", at) for at in range(3)] == [["a"], ["a", "b"], ["c"]]
    assert model.said("assistant", 1) == ["One."]
    chat("-", stdin="a\nb\n")
    assert model.said("user") == ["a\nb\n"]


def test_on_a_terminal_it_asks_before_each_destructive_call(keyboard, model, site):
    one, two = site.write("one", ""), site.write("two", "")
    refused = call("run_command", command="rm one")
    model.plays(call("list_files"), refused, refused, call("run_command", cmd="rm two"), "Removed two.")
    keyboard.after("> ", "Tidy up.\n")
    assert "* list_files" in keyboard.after('Run run_command {"command":"rm one"}? [y/N] ', "\n")
    assert "[y/N]" not in keyboard.after('Run run_command {"command":"rm two"}? [y/N] ', "y\n")
    keyboard.after("Removed two.")
    keyboard.after("> ", "\x04")
    assert keyboard.process.wait(PATIENCE) == 0
    assert (one.exists(), two.exists()) == (True, False)


def test_the_question_shows_the_whole_call_and_no_control_character(keyboard, model):
    command = "echo " + "a" * 300 + "\x1b[2K\x9b\u202e; rm last"
    model.plays(Say("Look\x1b[8m", [("run_command", {"command": command})]))
    keyboard.after("> ", "Go.\n")
    assert "thinking...\r" in keyboard.after("Look")
    shown = keyboard.after("[y/N]")
    assert "rm last" in shown
    assert not set(shown) & set("\x1b\x9b\u202e")


def test_ctrl_c_stops_a_command_or_a_question_and_the_conversation_goes_on(keyboard, model):
    seconds = unique_seconds()
    sleep = ("run_command", {"command": f"sleep {seconds}"})
    model.plays(Say(calls=[("read_file", {"path": "."}), sleep]), Say(calls=[sleep]), "Still here.")
    keyboard.after("> ", "Wait.\n")
    keyboard.after("[y/N] ", "y\n")
    wait_until(lambda: processes_with(seconds))
    keyboard.type("\x03")
    keyboard.after("Stopped.")
    wait_until(lambda: not processes_with(seconds))
    keyboard.after("> ", "Again.\n")
    keyboard.after("[y/N] ", "\x03")
    keyboard.after("> ", "Hello?\n")
    keyboard.after("Still here.")
    assert (model.said("user"), len(model.said("tool"))) == (["Wait.", "Hello?"], 1)


def test_a_yes_that_was_typed_before_the_question_does_not_answer_it(keyboard, model, site):
    file, gate = site.write("f", ""), threading.Event()
    model.plays(Say("Let me see", [("run_command", {"command": "rm f"})], gate=gate), "Over.")
    keyboard.after("> ", "Go.\n")
    keyboard.after("Let me see", "yes\n")
    keyboard.after("yes")
    gate.set()
    keyboard.after("[y/N] ", "n\n")
    keyboard.after("Over.")
    assert file.exists()


def test_the_model_is_told_where_it_is_and_sees_the_small_profile(site, model, chat):
    site.write("notes/todo.md", "")
    model.plays("Hello.")
    assert chat("Hi").returncode == 0
    assert "Its files: notes/todo.md." in model.said("system")[0]
    listed = site.stdio("--tools", "small").tools()
    assert [(tool["description"], tool["parameters"]) for tool in model.offered().values()] == [
        (tool["description"], tool["inputSchema"]) for tool in listed.values()
    ]


@pytest.mark.parametrize("excuse", ["I don't have access to your files.", "You can open a.txt to see it."])
def test_a_model_that_gives_the_work_back_is_nudged_once(site, model, chat, excuse):
    site.write("a.txt", "4711")
    model.plays(excuse, call("read_file", path="a.txt"), excuse)
    assert chat("What is in a.txt?").returncode == 0
    assert len(model.requests) == 3
    assert "Do it yourself" in model.said("user", 1)[-1]
    assert "4711" in model.said("tool")[0]


@pytest.mark.parametrize(
    ("prompt", "requests"),
    [("a.txt is wrong. Can you fix it?", 4), ("How do I find the bug and fix it?", 2), ("Read a.txt.", 2)],
)
def test_a_model_that_only_describes_a_change_is_nudged_to_make_it(site, model, chat, prompt, requests):
    site.write("a.txt", "4711")
    model.plays(call("read_file", path="a.txt"), *["It should be 4712."] * 3)
    assert chat(prompt).returncode == 0
    assert len(model.requests) == requests


@pytest.mark.parametrize(
    ("prompt", "tools", "is_quoted"),
    [
        ("Fix the bug in sums.py.", "small", True),
        ("test_sums.py fails. Please fix it.", "small", True),
        ("Does test_sums.py fail?", "small", False),
        ("Fix the bug in sums.py.", "write_file", False),
    ],
)
def test_a_request_for_a_fix_comes_with_the_code(site, model, chat, prompt, tools, is_quoted):
    site.write("lib/sums.py", "TOTAL = 41\n")
    site.write("test_sums.py", "from lib.sums import TOTAL\nassert TOTAL == 42\n")
    model.plays("No.", "No.", "No.")
    assert chat("--tools", tools, prompt).returncode == 0
    assert model.said("user", 0) == ["lib/sums.py has:\n```\nTOTAL = 41\n```\n\n" * is_quoted + prompt]


def test_a_failed_test_brings_the_code_that_the_request_did_not_name(site, model, chat):
    site.write("sums.py", "TOTAL = 41\n")
    site.write("test_sums.py", "from sums import TOTAL\nassert TOTAL == 42\n")
    model.plays(call("run_command", command="python3 test_sums.py"), "No.", "No.")
    assert chat("--yes", "Run the checks and fix the code.").returncode == 0
    assert ["TOTAL = 41" in model.said("user", number)[0] for number in (0, 1)] == [False, True]


def test_the_calls_after_one_that_failed_are_not_run(site, model, chat):
    site.write("a.txt", "1")
    calls = [("read_file", {"path": "gone"}), ("move_file", {"src": "a.txt", "dst": "b.txt"})]
    model.plays(Say(calls=calls), "It is not there.")
    assert chat("Hi").returncode == 0
    assert (len(model.said("tool")), site.read("a.txt")) == (1, b"1")


def test_a_change_that_the_user_declined_is_not_pushed(site, model, chat):
    site.write("a.txt", "4711")
    model.plays(call("delete_file", path="a.txt"), "You declined.")
    assert chat("Delete a.txt.").returncode == 0
    assert (len(model.requests), site.read("a.txt")) == (2, b"4711")


def test_ollama_host_alone_finds_the_server(model, site):
    model.plays("Hello.")
    assert site.cli("chat", "Hi", OLLAMA_HOST=model.url.removeprefix("http://")).stdout == "Hello.\n"


def test_without_the_default_model_those_that_can_call_tools_are_listed(chat, model):
    installed = {"gemma3:1b": ["completion"], "qwen3:4b": ["completion", "tools"]}
    model.pages["/api/tags"] = lambda _: {"models": [{"name": name} for name in installed]}
    model.pages["/api/show"] = lambda body: {"details": {}, "capabilities": installed[body["model"]]}
    done = chat("Hi")
    assert (done.returncode, model.requests) == (1, [])
    assert "These can call tools: qwen3:4b. Choose one, as in --model qwen3:4b." in done.stderr
    model.plays("Chosen.", "Default.")
    assert chat("Hi", "--model", "qwen3:4b").stdout == "Chosen.\n"
    del installed["qwen3:4b"]
    assert "`ollama pull qwen3:30b`" in chat("Hi").stderr
    installed["qwen3:30b"] = ["tools"]
    assert chat("Hi").stdout == "Default.\n"


@both_apis
def test_continue_resumes_the_last_conversation_with_its_calls(chat, model, site):
    site.write("a.txt", "4711")
    model.plays(call("read_file", path="a.txt"), "4711.", Raw(500, {"error": "crashed"}), "Yes.", "New.")
    chat("Read a.txt, café \udcff.")
    assert chat("This one is lost.").returncode == 1
    assert chat("--continue", "Sure?").stdout == "Yes.\n"
    assert model.requests[-1]["messages"][:-2] == model.requests[1]["messages"]
    assert model.said("user")[-1] == "Sure?"
    [file] = site.state.rglob("chat.json")
    assert file.stat().st_mode & 0o077 == 0
    assert "continuing after 2 prompts" in chat("--continue", stdin="/clear\n").stderr
    chat("--continue", "Anew.")
    assert model.said("user") == ["Anew."]


def test_continue_says_when_there_is_nothing_to_resume(chat, model, site):
    assert "No conversation is saved" in chat("--continue", "Hi").stderr
    model.plays("Hello.")
    chat("Hi")
    [file] = site.state.rglob("chat.json")
    file.write_text('[{"steps": 1}]')
    done = chat("--continue", "Hi")
    assert (done.returncode, file.read_text()) == (2, '[{"steps": 1}]')
    assert "is damaged" in done.stderr


def schema_of(request):
    return request.get("format") or request.get("response_format", {}).get("json_schema", {}).get("schema")


@pytest.mark.parametrize(
    ("edit", "is_guess"),
    [
        (call("replace_in_file", path="list.txt", old_text="coffee", new_text="milk"), True),
        (call("replace_in_file", path="list.txt", old_text="tea", new_text="milk"), False),
        (call("append_to_file", path="list.txt", content="milk"), True),
        (call("move_file", src="list.txt", dst="drinks.txt"), True),
        (call("move_file", src="list.txt", dst="shopping.txt"), False),
    ],
)
def test_a_first_edit_that_rests_on_a_guess_becomes_a_look(site, model, chat, edit, is_guess):
    file = site.write("list.txt", "tea\n")
    model.plays(edit, "Done.")
    assert chat("Name it after my shopping.").returncode == 0
    assert model.said("tool")[0].startswith(("1|tea", "No matches")) == is_guess
    assert (file.exists() and file.read_text() == "tea\n") == is_guess
    assert [bool(schema_of(request)) for request in model.requests] == [False, is_guess]


@both_apis
def test_after_the_read_one_call_is_required_and_made(site, model, chat):
    file = site.write("list.txt", "tea\n")
    written = '{"name": "append_to_file", "arguments": {"path": "list.txt", "content": "milk\\n"}}'
    model.plays(call("append_to_file", path="list.txt", content="milk\n"), "No redraft.", written, "Done.")
    assert chat("Milk, too.").returncode == 0
    assert file.read_text() == "tea\nmilk\n"
    first, aside, required, last = map(schema_of, model.requests)
    assert (first, aside, last) == (None, None, None)
    assert [shape["properties"]["name"]["const"] for shape in required["anyOf"]] == list(model.offered())


def test_a_server_that_refuses_the_schema_is_asked_without_it(site, model, chat):
    site.write("a.txt", "4711")
    refusal = Raw(400, {"error": "A format cannot be combined with tools."})
    model.plays("I can't access your files.", refusal, call("read_file", path="a.txt"), "4711")
    assert chat("What is in a.txt?").returncode == 0
    assert [bool(schema_of(request)) for request in model.requests] == [False, True, False, False]


def test_a_garbled_call_that_runs_to_the_limit_gets_one_more_try(model, chat):
    endless = Say(
        "<tools>\n{'type': 'function', 'function': {'name': 'search_files', 'descr", reason="length"
    )
    model.plays(endless, endless)
    assert chat("What is the code?").returncode == 1
    assert [bool(schema_of(request)) for request in model.requests] == [False, True]
