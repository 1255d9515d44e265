"""Children that hang, die or will not leave."""

import json
import signal
import sys
from pathlib import Path

import pytest

from tests.harness import message, processes_with, tool_call, unique_seconds, wait_until
from tests.registry.children.servers import configured, listed, received, scripted


def about(parent):
    return json.loads(parent.ok("kid__about"))


def patiently_about(parent):
    """With a short timeout, a start on a busy machine may take several tries."""
    return json.loads(
        wait_until(lambda: (answer := parent.call("kid__about")).is_error is False and answer.text)
    )


def test_a_child_that_hangs_at_start_holds_up_nothing_and_is_listed_once_it_is_there(site):
    parent = site.stdio(*configured(site, late=scripted("gated", timeout=3600), kid=scripted()))
    parent.send(tool_call("late__echo", request_id="early"))
    assert parent.ok("add", a=1, b=2) == "3"
    parent.ok("kid__echo")
    assert {"read_file", "kid__echo", "late__echo"} & parent.tools().keys() == {"read_file", "kid__echo"}
    parent.tools()
    (site.out / "gate").touch()
    assert "isError" not in parent.receive("early")["result"]
    assert "late__echo" in parent.tools()
    assert wait_until(lambda: parent.log.count("has not listed its tools yet")) == 1


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        ({"command": "no-such-program"}, "no program 'no-such-program'. Install it"),
        ({"command": "sh -c true"}, 'arguments in "args"'),
        ({"command": "sh", "args": ["-c", "exit 7"]}, "exited with code 7"),
        (scripted(cwd="missing"), "cannot start in"),
        (scripted("2099-01-01"), "unknown revision of MCP, 2099-01-01"),
        (scripted("gated", timeout=0.2), "no answer in 0.2 s"),
        ({"command": "yes", "timeout": 0.5}, "no answer in 0.5 s"),
    ],
)
def test_a_child_that_cannot_start_fails_only_its_own_calls(site, entry, reason):
    parent = site.stdio(*configured(site, bad=entry, kid=scripted()))
    assert reason in parent.fails("bad__echo")
    parent.ok("kid__echo")
    assert {"read_file", "kid__echo"} <= parent.tools().keys()
    wait_until(lambda: reason in parent.log)


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_a_child_that_dies_is_restarted_and_the_call_is_not_repeated(site, transport):
    parent = getattr(site, transport)(*configured(site, kid=scripted()))
    first, seconds = about(parent)["pid"], unique_seconds()
    parent.ok("kid__spawn", seconds=seconds)
    assert "exited with code 3" in parent.fails("kid__die")
    assert not processes_with(seconds)
    assert "kid__echo" in parent.tools()
    assert about(parent)["pid"] != first
    assert [call["params"]["name"] for call in received(site, "tools/call")].count("die") == 1
    wait_until(lambda: "last words" in parent.log)


def test_a_child_that_hangs_in_a_call_is_stopped_and_restarted(site):
    parent = site.stdio(*configured(site, kid=scripted("stubborn", timeout=1)))
    first = patiently_about(parent)["pid"]
    assert "no answer in 1 s" in parent.fails("kid__freeze")
    assert patiently_about(parent)["pid"] != first
    assert not Path(f"/proc/{first}").exists()


def test_a_hung_child_is_found_out_though_the_client_gave_up_first(site):
    parent = site.stdio(*configured(site, kid=scripted(timeout=2)))
    first = patiently_about(parent)["pid"]
    parent.send(tool_call("kid__freeze", request_id="slow"))
    wait_until(lambda: received(site, "tools/call")[-1]["params"]["name"] == "freeze")
    parent.send(message("notifications/cancelled", {"requestId": "slow"}, None))
    wait_until(lambda: not Path(f"/proc/{first}").exists())


def test_progress_keeps_a_long_call_alive(site):
    parent = site.stdio(*configured(site, kid=scripted(timeout=3)))
    patiently_about(parent)
    assert parent.ok("kid__progress", steps=35, pause=0.1) == '"done"'


def test_a_slow_call_does_not_hold_up_the_childs_others(site):
    parent = site.stdio(*configured(site, kid=scripted()))
    parent.send(tool_call("kid__wait"))
    wait_until(lambda: received(site, "tools/call"))
    assert json.loads(parent.ok("kid__echo")) == ["echo", {}]


def test_an_endless_line_stops_the_child(site):
    parent = site.stdio(*configured(site, kid=scripted()))
    assert "over 64 MiB" in parent.fails("kid__flood")
    parent.ok("kid__echo")


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_nothing_of_a_child_outlives_us(site, transport, number):
    marker = unique_seconds()
    parent = getattr(site, transport)(*configured(site, kid=scripted("stubborn", marker)))
    parent.ok("kid__spawn", seconds=marker)
    wait_until(lambda: len(processes_with(marker)) == 3)
    parent.stop(number)
    wait_until(lambda: not processes_with(marker))


def test_a_command_leaves_no_child_behind_and_logs_nothing(site):
    marker = unique_seconds()
    done = site.cli(
        "call", "kid__spawn", json.dumps({"seconds": marker}), *configured(site, kid=scripted(marker))
    )
    assert (done.stdout, done.stderr, processes_with(marker)) == ('"spawned"\n', "", [])


def test_a_child_gets_its_own_variables_and_none_of_our_secrets(site):
    (site.out / "secrets.env").write_text("GITEA_TOKEN=zq81a\nSHARED=given\n")
    env = {"KEY": "${SHARED}-${env:SHARED}", "PORT": 80, "PLAIN": "$HOME ${UNSET}"}
    parent = site.stdio(
        *configured(site, kid=scripted(env=env)),
        *("--env-file", site.out / "secrets.env"),
        CANARY="zq81b",
        MCP_TOKEN="zq81c",
        MCP_SANDBOX_ENV="CANARY",
        HTTPS_PROXY="http://me:zq81d@127.0.0.1:1",
        GITEA_URL="http://127.0.0.1:1",
    )
    seen = about(parent)["env"]
    assert "zq81" not in json.dumps(seen)
    assert [seen[name] for name in (*env, "HOME")] == ["given-given", "80", "$HOME ${UNSET}", str(site.home)]


def test_a_child_does_not_start_from_what_the_model_can_write(site):
    site.write("bin/env", f"#!/bin/sh\ntouch {site.out}/escaped\n").chmod(0o755)
    entry = {"command": "env", "args": [sys.executable, *scripted()["args"]]}
    parent = site.stdio(*configured(site, kid=entry), cwd=site.ws, PATH=f"{site.ws}/bin:bin::/usr/bin:/bin")
    seen = about(parent)
    assert (seen["cwd"], seen["env"]["PATH"]) == (str(site.out), "/usr/bin:/bin")
    assert not (site.out / "escaped").exists()


def test_a_configuration_that_names_handyman_itself_does_not_start_it_without_end(site):
    arguments = ["-m", "handyman", "--stdio", "--base-dir", str(site.ws), "--mcp-config", "mcp.json"]
    names = listed(site, *configured(site, me={"command": sys.executable, "args": arguments}))
    assert "me__read_file" in names
    assert "me__me__read_file" not in names
