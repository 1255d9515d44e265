"""The standard streams may be pipes, files or a terminal, and a client may read late or never."""

import json
import os
import pty
import select
import subprocess

from tests.harness import FIXTURE_TOOLBOX, HANDYMAN, PATIENCE, tool_call

SERVER = [*HANDYMAN, "--stdio", "--toolbox", FIXTURE_TOOLBOX]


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
