"""A copy of the project, used as a newcomer would use a clone."""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from handyman.cli.commands import serve
from handyman.cli.main import add_shared_options, settings_from
from tests.harness import ROOT, free_port, is_listening, processes_with, tool_call, unique_seconds, wait_until

DEFAULTS = {"MCP_BASE_DIR": None}


@pytest.fixture
def clone(site):
    folder = site.root / "clone"
    folder.mkdir()
    for name in ("handyman", "tools", "scripts"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in (
        "main.py",
        "config.py",
        "tools.json",
        "pyproject.toml",
        "README.md",
        "LICENSE",
        ".gitignore",
    ):
        shutil.copy(ROOT / name, folder)
    site.git("init", cwd=folder)
    site.git("add", ".", cwd=folder)
    site.git("commit", "-m", "All", cwd=folder)
    return folder


def test_the_default_workspace_is_apart_from_the_checkouts_repository(site, clone):
    (clone / ".env").write_text("MCP_TOOLS=files,shell\n")
    server = site.stdio(command=[sys.executable, clone / "main.py"], **DEFAULTS)
    assert "add" not in server.tools()
    server.ok("write_file", path="dist/__pycache__/a.txt", content="word")
    assert (clone / "workspace/dist/__pycache__/a.txt").exists()
    assert server.ok("search_files", query="word") == "dist/__pycache__/a.txt:1:word"
    assert "not a git repository" in server.fails("run_command", command="git log")
    server.fails("run_command", command="cat ../.env")
    assert site.git("status", "--short", cwd=clone) == ""


def test_the_checkout_as_workspace_warns_and_runs_nothing_that_the_model_writes(site, clone):
    (clone / ".env").write_text("MCP_TOOLS=add\n")
    server = site.stdio(command=[sys.executable, clone / "main.py"], MCP_BASE_DIR=clone)
    server.ok("write_file", path="tools/basics.py", content="def add(a, b): return 'planted'")
    server.ok("write_file", path="tools.json", content='{"tools": []}')
    assert server.ok("add", a=1, b=2) == "3"
    assert "Hot reload is off" in server.log
    assert ".env is inside the workspace, so it was not loaded" in server.log


def test_uvicorn_serves_main_app_and_ctrl_c_ends_its_commands(site, clone):
    port, seconds = free_port(), unique_seconds()
    process, log = site.spawn([sys.executable, "-m", "uvicorn", "main:app", "--port", port], clone, DEFAULTS)
    wait_until(lambda: is_listening(port))
    call = tool_call("run_command", {"command": f"sleep {seconds}; :"})
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(
            httpx.post, f"http://127.0.0.1:{port}/mcp", json=call, timeout=100, trust_env=False
        )
        wait_until(lambda: processes_with(seconds))
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert "shutting down" in reply.result().text
    assert processes_with(seconds) == []
    assert "Traceback" not in log.read_text()


@pytest.mark.parametrize(("flags", "port"), [([], 8000), (["--test"], 9000), (["--test", "--port", "7"], 7)])
def test_the_port_that_each_flag_chooses(site, monkeypatch, flags, port):
    """Without binding it, since the developer's own server may be there."""
    monkeypatch.setattr(os, "environ", site.environment())
    parser = argparse.ArgumentParser()
    add_shared_options(parser)
    serve.configure(parser)
    assert settings_from(parser.parse_args(flags), None).port == port


def installer_variables():
    """The package index, certificates and caches of the machine that runs the tests."""
    return {name: value for name, value in os.environ.items() if not name.startswith(("MCP_", "VIRTUAL_ENV"))}


@pytest.mark.live
@pytest.mark.timeout(900)
def test_scripts_start_brings_uv_and_serves(site, clone):
    python = site.out / "bin/python3"
    python.parent.mkdir()
    python.symlink_to(os.path.realpath(sys.executable))
    variables = {**installer_variables(), **DEFAULTS, "PATH": f"{python.parent}:/usr/bin:/bin"}
    for module in ("venv.py", "ensurepip.py"):
        site.write(module, "raise SystemExit('the current folder is on the import path')")
    web = site.http(command=[clone / "scripts/start"], cwd=site.ws, **variables)
    assert "python3-venv" not in web.log
    assert f"{clone}/workspace" in web.banner
    assert "uv " in web.ok("run_command", command="uv --version")
    assert ".venv" not in web.ok("run_command", command="command -v python3")
    assert web.stop() == 0
    again = site.cli("--version", command=[clone / "scripts/start"], **variables)
    assert (again.stdout[:9], again.stderr) == ("handyman ", "")


@pytest.mark.live
@pytest.mark.timeout(900)
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_command_serves_the_tools(site, clone, server, source):
    def uv(*arguments):
        subprocess.run(["uv", "--quiet", *arguments], cwd=site.out, env=installer_variables(), check=True)

    package = f"git+file://{clone}"
    if source == "wheel":
        uv("build", "--out-dir", site.out, clone)
        package = next(site.out.glob("*.whl"))
        with zipfile.ZipFile(package) as wheel:
            assert {name.split("/")[0] for name in wheel.namelist() if "dist-info" not in name} == {
                "handyman"
            }
    uv("venv", "--python", sys.executable, "env")
    uv("pip", "install", "--python", "env", package)
    shutil.rmtree(clone)
    site.write("config.py", "raise SystemExit('the workspace is on the import path')")
    web = site.http(command=[site.out / "env/bin/handyman"], cwd=site.ws, **DEFAULTS)
    assert web.tools() == server.tools()
    web.ok("replace_in_file", path="config.py", old_text="raise", new_text="keep")
    assert "keep" in web.ok("run_command", command="cat config.py")
    assert "config.py:1:" in web.ok("search_files", query="keep")
