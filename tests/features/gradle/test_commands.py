"""Real pytest and shell commands in the sandbox."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.environments import give_pytest
from tests.features.gradle.builds import job_id
from tests.harness import looks_failed

TESTS = """import pytest, calc
def test_handles_errors(): assert calc.TWO == 2
def test_wrong(): assert calc.TWO == 3
@pytest.mark.skip
def test_later(): pass
@pytest.mark.xfail
def test_known(): assert False
"""


@pytest.fixture
def python(site):
    """A server on a project whose own environment has pytest."""
    site.write("calc.py", "TWO = 2\n")
    site.write("tests/test_calc.py", TESTS)
    site.write("pytest.ini", "[pytest]\naddopts = -qq\n")
    return site.stdio(**give_pytest(site))


def test_pytest_gives_counts_and_only_a_red_run_looks_red(python):
    green = python.call("run_pytest", test_filter="not wrong")
    assert json.loads(green.text) == {
        "status": "PASSED",
        "returncode": 0,
        "total": 3,
        "passed": 1,
        "skipped": 2,
        "output": "3 tests completed, 1 passed, 2 skipped",
    }
    assert not looks_failed(green.result)

    job = job_id(python.ok("run_pytest", path="tests/test_calc.py::test_wrong", background=True))
    red = json.loads(python.fails("get_job", job_id=job, wait_seconds=200))
    assert (red["status"], red["total"], red["failed"]) == ("FAILED", 1, 1)
    assert "tests/test_calc.py:3" in red["output"] and "assert 2 == 3" in red["output"]


def test_pytest_does_not_pass_on_nothing_or_take_options(python):
    assert "No test was found" in python.fails("run_pytest", test_filter="absent")
    assert "not found" in python.fails("run_pytest", path="--version")
    assert "outside the workspace" in python.fails("run_pytest", path="../out")
    assert "test_filter" in python.fails("run_pytest", test_filter="--collect-only")


def test_pytest_from_the_path_imports_the_projects_modules(site, programs):
    (programs / "pytest").write_text(f'#!/bin/sh\nexec {sys.executable} -P -m pytest "$@"\n')
    (programs / "pytest").chmod(0o755)
    site.write("calc.py", "TWO = 2\n")
    site.write("tests/test_calc.py", TESTS)
    readable = f"{sys.prefix},{sys.base_prefix},{Path(os.path.realpath(sys.executable)).parents[1]}"
    server = site.stdio(PATH=programs, MCP_SANDBOX_READ=readable)
    assert json.loads(server.ok("run_pytest", test_filter="handles"))["passed"] == 1


def test_the_status_and_the_refusal_say_what_is_missing(site, server):
    assert "pip install pytest" in server.fails("run_pytest")
    site.write("gradlew", "")
    status = server.call("get_sandbox_status")
    assert json.loads(status.text) == {
        "workspace_root": str(site.ws),
        "pytest_available": False,
        "gradlew_present": True,
        "sandbox_works": True,
        "sandbox": "works (Bubblewrap; network off)",
        "programs": [],
    }
    assert not looks_failed(status.result)


def test_the_status_tries_the_sandbox(site, programs):
    (programs / "bwrap").unlink()
    server = site.stdio(PATH=programs)
    status = json.loads(server.ok("get_sandbox_status"))
    assert not status["sandbox_works"] and "apt install bubblewrap" in status["sandbox"]
    for background in (False, True):
        assert "apt install bubblewrap" in server.fails(
            "run_shell_command", command=":", background=background
        )


def test_a_shell_command_answers_in_json(server):
    passed = server.ok("run_shell_command", command="echo a; echo b >&2")
    assert json.loads(passed) == {"status": "PASSED", "returncode": 0, "output": "a\nb"}
    failed = json.loads(server.fails("run_shell_command", command="seq 100000; echo why >&2; exit 3"))
    assert (failed["status"], failed["returncode"]) == ("FAILED", 3)
    assert failed["output"].endswith("100000\nwhy") and len(failed["output"]) < 4000
    assert (
        json.loads(server.fails("run_shell_command", command="sleep 99", timeout=0.1))["status"] == "TIMEOUT"
    )


def test_exit_code_0_does_not_hide_a_failed_or_unfinished_pytest_run(site, python):
    site.write("conftest.py", "def pytest_sessionfinish(session): session.exitstatus = 0\n")
    assert json.loads(python.fails("run_pytest"))["failed"] == 1
    site.write("tests/test_quits.py", "import os\ndef test_quits(): os._exit(0)\n")
    assert "without its summary" in python.fails("run_pytest")


def test_a_pytest_filter_may_be_the_name_that_a_failure_gives(python):
    answer = python.ok("run_pytest", test_filter="tests/test_calc.py::test_handles_errors")
    assert json.loads(answer)["total"] == 1
