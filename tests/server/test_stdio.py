"""The standard streams may be pipes, files or a terminal, and a client may read late or never."""

import json
import os
import pty
import select
import signal
import socket
import subprocess

import pytest

from tests.harness import (
    FIXTURE_TOOLBOX,
    HANDYMAN,
    PATIENCE,
    message,
    processes_with,
    tool_call,
    unique_seconds,
    wait_until,
)

SERVER = [*HANDYMAN, "--stdio", "--toolbox", FIXTURE_TOOLBOX]
# The answer repeats the id, so it is longer than a pipe or a socket holds.
LONG_ID = "x" * 1_000_000


def lines(*calls):
    return b"".join(json.dumps(call).encode() + b"\n" for call in calls)


def texts(output):
    replies = map(json.loads, output.splitlines())
    return {reply["id"]: reply["result"]["content"][0]["text"] for reply in replies}


def test_plain_files_serve_as_both_streams(site):
    requests = site.write("in", lines(*(tool_call("add", {"a": n, "b": 1}, n) for n in range(3))).rstrip())
    with requests.open("rb") as stdin, (site.out / "replies").open("wb") as stdout:
        subprocess.run(SERVER, env=site.environment(), stdin=stdin, stdout=stdout, check=True)
    assert texts((site.out / "replies").read_bytes()) == {0: "1", 1: "2", 2: "3"}


def test_a_client_may_write_more_than_the_pipes_hold_before_it_reads(site):
    process, _ = site.spawn(SERVER, None, {})
    process.stdin.write(lines(*(tool_call("echo", {"content": "x" * 20_000}, n) for n in range(100))))
    process.stdin.close()
    assert texts(process.stdout.read()) == dict.fromkeys(range(100), '{"content":"%s"}' % ("x" * 20_000))
    assert process.wait(PATIENCE) == 0


def test_a_signal_stops_a_server_whose_client_does_not_read(site):
    process, _ = site.spawn(SERVER, None, {})
    process.stdin.write(lines(*(tool_call("echo", {"content": "x" * 20_000}, n) for n in range(100))))
    process.stdin.flush()
    assert select.select([process.stdout], [], [], PATIENCE)[0]
    process.terminate()
    assert process.wait(PATIENCE) == 0


def test_a_terminal_is_left_as_it_was_found(site):
    keyboard, terminal = pty.openpty()
    with (
        open(keyboard, "r+b", buffering=0) as screen,
        open(terminal, "rb"),
        subprocess.Popen(SERVER, env=site.environment(), stdin=terminal, stdout=terminal) as process,
    ):
        screen.write(lines(tool_call("add", {"a": 20, "b": 22})))
        while b'"result"' not in (line := screen.readline()):
            pass
        screen.write(b"\x04")
        assert (texts(line), process.wait(PATIENCE)) == ({1: "42"}, 0)
        assert os.get_blocking(terminal)


def test_one_socket_serves_as_both_streams(site):
    ours, theirs = socket.socketpair()
    with ours, subprocess.Popen(SERVER, env=site.environment(), stdin=theirs, stdout=theirs) as process:
        theirs.close()
        ours.sendall(lines(*(tool_call("add", {"a": 1, "b": 2}, LONG_ID + end) for end in "ab")))
        ours.shutdown(socket.SHUT_WR)
        with ours.makefile("rb") as replies:
            assert texts(replies.read()) == {LONG_ID + end: "3" for end in "ab"}
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("redirection", "answers"),
    [("</dev/null", 0), (">/dev/null", 0), (">/dev/full", 0), ("<&-", 0), (">&-", 0), ("2>&-", 1)],
)
def test_a_stream_may_be_empty_or_closed(site, redirection, answers):
    shell = ["sh", "-c", f'exec "$@" {redirection}', "sh"]
    done = site.cli(*SERVER, command=shell, stdin=json.dumps(message("ping")))
    assert (done.returncode, len(done.stdout.splitlines()), done.stderr) == (0, answers, "")


def test_a_file_that_fills_up_in_the_middle_of_an_answer_ends_the_server(site):
    limited = ["sh", "-c", 'ulimit -f 500; exec "$@" >replies', "sh"]
    done = site.cli(*SERVER, command=limited, stdin=json.dumps(message("ping", None, LONG_ID)))
    assert (done.returncode, done.stderr) == (0, "")


def test_a_signal_does_not_cut_off_a_client_that_is_reading(site):
    process, _ = site.spawn(SERVER, None, {})
    seconds = unique_seconds()
    process.stdin.write(lines(tool_call("run_command", {"command": f"sleep {seconds}; :"})))
    process.stdin.write(lines(message("ping", None, LONG_ID)))
    process.stdin.flush()
    wait_until(lambda: select.select([process.stdout], [], [], 0)[0] and processes_with(seconds))
    process.terminate()
    wait_until(lambda: not processes_with(seconds))
    pong, stopped = map(json.loads, process.stdout.read().splitlines())
    assert pong["id"] == LONG_ID
    assert "shutting down" in stopped["error"]["message"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_second_signal_does_not_cut_off_work_that_has_begun(site, number):
    box, gate = site.out / "box", site.out / "gate"
    (box / "tools").mkdir(parents=True)
    (box / "tools.json").write_text('{"tools": [{"name": "slow", "toolset": "own", "module": "own"}]}')
    (box / "tools/own.py").write_text(
        "import atexit, pathlib\n"
        "def slow():\n"
        "    atexit.register(pathlib.Path('exiting').touch)\n"
        "    pathlib.Path('ended').write_text(pathlib.Path('gate').read_text())\n"
    )
    os.mkfifo(gate)
    server = site.stdio("--toolbox", box)
    server.send(tool_call("slow"))
    with gate.open("w") as opened:
        server.process.send_signal(number)
        assert "shutting down" in server.receive(1)["error"]["message"]
        wait_until((site.out / "exiting").exists)
        server.process.send_signal(number)
        opened.write("whole")
    assert (server.process.wait(PATIENCE), server.log) == (0, "")
    assert (site.out / "ended").read_text() == "whole"
