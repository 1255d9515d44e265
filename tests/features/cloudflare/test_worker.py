"""The `cf_` tools against the real @cloudflare/computer, which Wrangler runs on loopback."""

import base64
import hashlib
import json
import os
import random
import shutil
import signal
import subprocess

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from tests.harness import ROOT, free_port, looks_failed, wait_until

pytestmark = pytest.mark.cloudflare

OFFLINE = {"WRANGLER_SEND_METRICS": "false", "WRANGLER_SEND_ERROR_REPORTS": "false"}
OFFLINE |= {"WRANGLER_HIDE_BANNER": "true", "CLOUDFLARE_CF_FETCH_ENABLED": "false"}
NAMES = st.text("ab .-%2e?#*[]{}\\'\"$`!~&;|:+é\u0301日🙂\u2028", min_size=1, max_size=6).filter(
    lambda name: name not in (".", "..")
)


@pytest.fixture(scope="module")
def worker(tmp_path_factory):
    folder = shutil.copytree(
        ROOT / "tests/features/cloudflare/worker", tmp_path_factory.mktemp("cf") / "worker"
    )
    (folder / "node_modules").symlink_to(ROOT / ".tools/cloudflare/node_modules")
    port, log = free_port(), folder.parent / "log"
    command = [ROOT / ".tools/node/bin/node", "node_modules/wrangler/bin/wrangler.js", "dev", "--local"]
    command += f"--ip 127.0.0.1 --port {port} --inspector-ip 127.0.0.1 --inspector-port 0".split()
    environment = OFFLINE | {"HOME": str(folder.parent), "PATH": os.environ["PATH"]}
    with log.open("wb") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        process = subprocess.Popen(command, cwd=folder, env=environment, start_new_session=True, **streams)
    try:
        wait_until(lambda: b"Ready on" in log.read_bytes() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        yield f"http://127.0.0.1:{port}"
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.fixture
def cf(site, worker):
    """Calls a tool on a Computer that is new and empty."""
    server = site.stdio(CF_COMPUTER_BASE_URL=worker, CF_COMPUTER_WORKSPACE=os.urandom(8).hex())

    def call(tool, ok=True, **arguments):
        result = json.loads((server.ok if ok else server.fails)(f"cf_{tool}", **arguments))
        assert result["ok"] is ok
        return result

    return call


def test_a_new_computer_is_reachable_and_empty(cf):
    results = [cf("workspace_status"), cf("list_workspace"), cf("exec_workspace", command="pwd")]
    assert (results[0]["reachable"], results[1]["entries"], results[2]["stdout"]) == (
        True,
        [],
        "/workspace\n",
    )
    assert not looks_failed(results)


def test_a_write_makes_its_parents_and_an_empty_file_is_fine(cf):
    assert cf("write_workspace_file", path="a/b/c.txt", content="\ufeffé\r\n")["bytes"] == 7
    assert cf("read_workspace_file", path="/workspace/a/b/c.txt")["content"] == "\ufeffé\r\n"
    assert cf("write_workspace_file", path="a/.empty", content="", content_b64="")["bytes"] == 0
    assert cf("read_workspace_file", path="workspace/a/.empty")["content"] == ""
    assert cf("list_workspace", path="a")["entries"] == [".empty", "b/"]


def test_a_file_under_any_name_is_the_one_that_a_command_sees(cf):
    @settings(max_examples=40, suppress_health_check=list(HealthCheck))
    @given(NAMES, NAMES)
    @example("a b", "a%20b")
    @example("%2e%2e", "-n")
    @example("[a]*", "..\\x")
    def check(folder, name):
        path, data = f"{folder}/{name}", bytes(range(256)) + name.encode()
        cf("write_workspace_file", path=path, content="old")
        cf("write_workspace_file", path=path, content_b64=base64.b64encode(data).decode())
        seen = cf("exec_workspace", argv=["md5sum", f"/workspace/{path}"])["stdout"]
        assert hashlib.md5(data).hexdigest() in seen
        assert base64.b64decode(cf("read_workspace_file", path=path)["content"]) == data
        assert cf("list_workspace", path=folder)["entries"] == [name]
        assert cf("list_workspace")["entries"] == [f"{folder}/"]
        cf("exec_workspace", argv=["rm", "-r", f"./{folder}"])

    check()


@pytest.mark.parametrize("name", ["plain", "with space"])
def test_what_is_missing_or_of_the_wrong_kind_is_named_and_leaves_nothing(cf, name):
    assert cf("read_workspace_file", ok=False, path=name)["code"] == "ENOENT"
    assert cf("list_workspace", ok=False, path=name)["code"] == "ENOENT"
    cf("write_workspace_file", path=f"{name}/f", content="x")
    assert "is a folder" in cf("read_workspace_file", ok=False, path=name)["error"]
    assert "is a folder" in cf("write_workspace_file", ok=False, path=name, content="x")["error"]
    assert "not a directory" in cf("write_workspace_file", ok=False, path=f"{name}/f/g", content="x")["error"]
    assert "is a file" in cf("list_workspace", ok=False, path=f"{name}/f")["error"]
    assert (cf("list_workspace")["entries"], cf("list_workspace", path=name)["entries"]) == (
        [f"{name}/"],
        ["f"],
    )


@pytest.mark.parametrize("name", ["big", "bïg"])
def test_a_read_stops_at_two_mebibytes(cf, name):
    data = random.Random(1).randbytes(3 * 2**20)
    cf("write_workspace_file", path=name, content_b64=base64.b64encode(data).decode())
    result = cf("read_workspace_file", path=name, binary=True)
    assert (base64.b64decode(result["content"]), result["truncated"]) == (data[: 2**21], True)


def test_a_command_that_goes_wrong_is_a_failure_though_the_worker_says_200(cf):
    result = cf("exec_workspace", ok=False, command="echo out; echo why >&2; exit 3 # done")
    assert result == {"ok": False, "exitCode": 3, "stdout": "out\n", "stderr": "why\n"}
    assert cf("exec_workspace", ok=False, command="--help")["exitCode"] == 127
    assert (
        "No such file" in cf("exec_workspace", ok=False, command="touch /workspace/x", cwd="gone")["stderr"]
    )
    assert cf("list_workspace")["entries"] == []


def test_a_command_is_really_stopped_at_its_time_limit(cf):
    result = cf("exec_workspace", ok=False, command="sleep 2; touch late", timeout_ms=200)
    assert "time limit" in result["error"]
    assert cf("exec_workspace", command="sleep 3; ls")["stdout"] == ""


def test_git_commits(site, cf):
    cf("write_workspace_file", path="app/a.txt", content="a\n")
    for args in ("init", "add a.txt", 'git commit -m "fix(ui): it\'s done"'):
        cf("git_workspace", args=args, cwd="app")
    assert "fix(ui): it's done" in cf("git_workspace", args="log --oneline", cwd="app")["stdout"]
    assert len(site.read("store/audit.log").splitlines()) == 4
