"""The official conformance suite. It also fails when an expected failure passes."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.harness import FIXTURE_TOOLBOX, ROOT

BASELINES = Path(__file__).parent / "expected-failures"
SUITE = [ROOT / ".tools/node/bin/node", ROOT / ".tools/conformance/node_modules/.bin/conformance", "server"]


@pytest.mark.live
@pytest.mark.parametrize(
    "selection",
    [
        ["--requirements", "2025-11-25", "--expected-failures", BASELINES / "2025-11-25.yml"],
        ["--requirements", "2026-07-28", "--expected-failures", BASELINES / "2026-07-28.yml"],
        # Not scored among the requirements.
        ["--scenario", "http-header-validation", "--spec-version", "2026-07-28"],
        ["--scenario", "server-session-lifecycle", "--spec-version", "2025-11-25"],
    ],
    ids=lambda selection: selection[1],
)
def test_conformance(site, selection):
    web = site.http("--toolbox", FIXTURE_TOOLBOX)
    done = subprocess.run(
        [*SUITE, "--url", web.url, *selection], cwd=site.out, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr
    # A scenario that the suite skips also ends with status 0.
    assert re.search(r"Total: [1-9]|Passed: [1-9]", done.stdout), done.stdout
