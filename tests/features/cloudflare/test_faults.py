import base64
import json
import socket

import pytest

from handyman.features.cloudflare.worker_http import Breaker
from tests.features.cloudflare.faults import DROP, ENDLESS, HALF, HANG, fault_server, ran
from tests.harness import looks_failed, message, tool_call, wait_until

AUDIT = "store/audit.log"
STORED = (204, b"")
MISSING = (404, {"error": "no such file", "code": "ENOENT"})


@pytest.fixture
def worker():
    with fault_server() as server:
        yield server


@pytest.fixture
def server(site, worker):
    return site.stdio(CF_COMPUTER_BASE_URL=worker.url)


@pytest.fixture
def closed_port():
    """Held, so that no other server can take it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def ok(server, tool, **arguments):
    return json.loads(server.ok(f"cf_{tool}", **arguments))


def fails(server, tool, **arguments):
    result = json.loads(server.fails(f"cf_{tool}", **arguments))
    assert result["ok"] is False
    return result


def audited(site):
    return [json.loads(line) for line in site.read(AUDIT).splitlines()]


def test_three_spellings_are_one_file_on_one_connection_past_any_proxy(site, worker, closed_port):
    server = site.stdio(CF_COMPUTER_BASE_URL=worker.url, CF_COMPUTER_WORKSPACE="w", HTTP_PROXY=closed_port)
    worker.will((200, "é".encode()))
    for path in ("x", "workspace/x", "/workspace//./x"):
        result = ok(server, "read_workspace_file", path=path)
        assert result == {"ok": True, "content": "é", "encoding": "utf-8", "size": 2, "truncated": False}
    assert [path for _, path, _ in worker.requests] == ["/c/w/file/workspace/x"] * 3
    assert len(worker.connections) == 1


def test_bad_input_is_refused_before_anything_is_sent(site, server, worker):
    paths = ["../x", "a/../b", "/etc/x", "a\nb", "a\x7f", "a/" * 64 + "b", "x" * 1025, "workspace", "a/", ""]
    git = [
        "status; ls",
        "log | cat",
        "log $(id)",
        "-c a=b status",
        "frobnicate",
        "commit -m 'a",
        "status\nls",
    ]
    for tool, arguments in [
        *(("read_workspace_file", {"path": path}) for path in paths),
        *(("git_workspace", {"args": args}) for args in [*git, "add " + "x" * 8192]),
        ("write_workspace_file", {"path": "x"}),
        ("write_workspace_file", {"path": "x", "content": "a", "content_b64": "YQ=="}),
        ("write_workspace_file", {"path": "x", "content_b64": "not base64!"}),
        ("exec_workspace", {}),
        ("exec_workspace", {"command": "ls", "argv": ["ls"]}),
        ("exec_workspace", {"command": "ls", "cwd": ".."}),
        ("list_workspace", {"path": ".."}),
    ]:
        assert fails(server, tool, **arguments)["code"] == "VALIDATION_ERROR", arguments
    assert (worker.requests, (site.ws / AUDIT).exists()) == ([], False)


@pytest.mark.parametrize("fault", [DROP, HALF, (502, b""), (503, b""), (504, b"")])
def test_a_file_request_is_tried_three_times_and_a_command_once(server, worker, fault):
    worker.will(fault, fault, (200, b"whole"))
    assert ok(server, "read_workspace_file", path="x")["content"] == "whole"
    worker.will(fault, fault, fault, STORED)
    fails(server, "write_workspace_file", path="x", content="a")
    assert [body for _, _, body in worker.requests] == [b"a"] * 3
    worker.will(fault, ran())
    assert "may have run" in fails(server, "exec_workspace", command="make")["error"]
    assert len(worker.requests) == 1


def test_each_answer_that_is_no_success_gets_its_code_and_no_second_try(server, worker):
    for answer, code in [
        (MISSING, "ENOENT"),
        ((500, {"error": "read-only", "code": "EROFS"}), "HTTP_ERROR"),
        ((500, {"error": "a directory", "code": "EISDIR"}), "VALIDATION_ERROR"),
        ((404, b"not found"), "CONFIG_ERROR"),
        ((307, b""), "CONFIG_ERROR"),
    ]:
        worker.will(answer)
        assert (fails(server, "read_workspace_file", path="x")["code"], len(worker.requests)) == (code, 1)
    worker.will((200, b"<html>"))
    assert fails(server, "workspace_status")["code"] == "CONFIG_ERROR"
    assert fails(server, "exec_workspace", command="ls")["code"] == "CONFIG_ERROR"
    assert fails(server, "write_workspace_file", path="x", content="")["code"] == "CONFIG_ERROR"


def test_a_proxy_in_the_env_file_is_used(site, worker):
    (site.out / "proxy.env").write_text(f"HTTP_PROXY={worker.url}\n")
    server = site.stdio("--env-file", site.out / "proxy.env", CF_COMPUTER_BASE_URL="http://worker.invalid")
    worker.will((200, b"far"))
    assert ok(server, "read_workspace_file", path="x")["content"] == "far"
    assert worker.requests[0][1] == "http://worker.invalid/c/compute/file/workspace/x"


def test_a_socks_proxy_that_is_none_is_a_connection_that_was_not_made(site, worker, monkeypatch):
    monkeypatch.setattr(worker.RequestHandlerClass, "handle", lambda request: request.wfile.write(b"no"))
    # Loopback gets no proxy. This address is the test's own server too.
    url = worker.url.replace("127.0.0.1", "0.0.0.0")
    server = site.stdio(CF_COMPUTER_BASE_URL=url, ALL_PROXY=worker.url.replace("http", "socks5"))
    refusal = fails(server, "exec_workspace", command="ls")
    assert (refusal["code"], "may have run" in refusal["error"]) == ("DEPENDENCY_ERROR", False)


def test_a_certificate_file_that_is_missing_is_a_fault_of_the_set_up(site, worker):
    url = worker.url.replace("http:", "https:")
    server = site.stdio(CF_COMPUTER_BASE_URL=url, SSL_CERT_FILE=site.out / "gone.pem")
    assert fails(server, "workspace_status")["code"] == "CONFIG_ERROR"


def test_five_faults_open_the_circuit(server, worker):
    assert fails(server, "workspace_status")["circuit"] == "closed"
    assert fails(server, "workspace_status")["circuit"] == "open"
    assert len(worker.requests) == 5
    worker.will(ran())
    refusal = fails(server, "exec_workspace", command="ls")
    assert (refusal["code"], worker.requests) == ("DEPENDENCY_ERROR", [])
    assert "circuit is open" in refusal["error"]


def test_after_a_minute_one_fault_opens_the_circuit_again_and_one_answer_closes_it():
    now = 0
    breaker = Breaker(lambda: now)
    for _ in range(5):
        breaker.note_fault()
    now = 59
    assert breaker.state == "open"
    now = 60
    assert breaker.state == "half-open"
    breaker.note_fault()
    assert breaker.seconds_left == 60
    breaker.note_answer()
    assert breaker.state == "closed"


def test_a_command_that_was_never_sent_is_tried_again_and_a_new_url_counts_at_once(site, worker, closed_port):
    server = site.stdio()
    server.ok("update_server_settings", settings={"cf_computer_base_url": closed_port})
    for _ in range(2):
        assert "may have run" not in fails(server, "exec_workspace", command="ls")["error"]
    status = fails(server, "workspace_status")
    assert (status["reachable"], status["circuit"]) == (False, "open")
    server.ok("update_server_settings", settings={"cf_computer_base_url": worker.url})
    worker.will(MISSING)
    assert ok(server, "workspace_status") == {
        "ok": True,
        "base_url": worker.url,
        "workspace": "compute",
        "reachable": True,
        "circuit": "closed",
    }


def test_a_silent_worker_is_given_up_on_and_stalls_nothing(site, worker):
    server = site.stdio(CF_COMPUTER_BASE_URL=worker.url, CF_COMPUTER_TIMEOUT=1)
    worker.will(HANG)
    server.send(tool_call("cf_exec_workspace", {"command": "make", "timeout_ms": 3_600_000}, 1))
    wait_until(lambda: worker.requests)
    assert "no whole answer came in 1 s" in fails(server, "read_workspace_file", path="x")["error"]
    server.send(message("notifications/cancelled", {"requestId": 1}, None))
    wait_until(lambda: (site.ws / AUDIT).exists() and site.read(AUDIT))
    assert audited(site)[0]["result_preview"] == "cancelled=True"


def test_reads_and_outputs_stop_at_their_caps(server, worker):
    worker.will(ENDLESS)
    text = ok(server, "read_workspace_file", path="x")
    assert (text["content"], text["size"], text["truncated"]) == ("€" * (2**21 // 3), 2**21 - 2, True)
    assert "32 MiB" in fails(server, "exec_workspace", command="yes")["error"]
    worker.will((200, b"\xff" * 2**21))
    data = ok(server, "read_workspace_file", path="x")
    assert (base64.b64decode(data["content"]), data["truncated"]) == (b"\xff" * 2**21, False)
    worker.will(ran("first\n" + "é\n" * 2**17 + "last", stderr="x" * 2**18))
    output = ok(server, "exec_workspace", command="make")
    assert (output["stdout"][:5], output["stdout"][-4:], output["stdout_truncated"]) == (
        "first",
        "last",
        True,
    )
    assert 200_000 < len(output["stdout"].encode()) <= 2**18
    assert (len(output["stderr"]), "stderr_truncated" in output) == (2**18, False)


def test_what_changes_the_remote_side_is_audited_without_secrets_or_content(site, worker):
    server = site.stdio(CF_COMPUTER_BASE_URL=worker.url, ANTHROPIC_API_KEY="zq81known")
    worker.will(STORED, ran("API_TOKEN=zq81"))
    assert not looks_failed(
        server.call("cf_write_workspace_file", path="a", content="zq81", content_b64="").result
    )
    for args in ("status", "git branch -a", "push https://me:zq81@host.invalid/r"):
        ok(server, "git_workspace", args=args)
    ok(
        server,
        "exec_workspace",
        argv=["login", "--password", "zq81 zq81", "-H", "Authorization: Bearer zq81"],
    )
    worker.will(ran(code=2))
    assert fails(server, "exec_workspace", command="echo zq81known; curl -u me:zq81")["exitCode"] == 2
    entries = audited(site)
    assert [entry["operation"].split("_")[1] for entry in entries] == ["write", "git", "exec", "exec"]
    assert set(entries[0]) == {"timestamp", "operation", "arguments", "result_preview"}
    assert entries[0]["arguments"] == {"path": "/workspace/a", "content": "<4 bytes>"}
    assert b"zq81" not in site.read(AUDIT)
    assert "nothing to undo" in server.fails("undo_edit")


def test_the_audit_log_masks_any_key_and_basic_credentials(site, server, worker):
    worker.will(ran())
    ok(server, "exec_workspace", command="SHOP_KEY='zq81 zq81' pay --ssh_key zq81 -H 'X-Auth: Basic zq81'")
    assert b"zq81" not in site.read(AUDIT)


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
def test_the_audit_log_keeps_its_form(site, server, worker, codec):
    worker.will(ran())
    site.write(AUDIT, "{}\r\n{}".encode(codec))
    for _ in range(2):
        ok(server, "exec_workspace", command="echo é")
    *lines, end = site.read(AUDIT).decode(codec).split("\r\n")
    assert ([len(json.loads(line)) for line in lines], end) == ([0, 0, 4, 4], "")


def test_the_audit_log_follows_no_link_out_and_the_result_still_arrives(site, server, worker):
    worker.will(ran("done"))
    (site.ws / "store").symlink_to(site.out)
    result = ok(server, "exec_workspace", command="ls")
    assert (result["stdout"], list(site.out.iterdir())) == ("done", [])
    assert "outside the workspace" in result["note"]
