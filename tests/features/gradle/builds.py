"""Samples, and stand-ins for the programs that cannot be installed: Android's build, detekt, a device."""

import re
from pathlib import Path

PROJECT = Path(__file__).parent / "project"
SAMPLES = Path(__file__).parent / "samples"
RESULTS = "app/build/test-results/testDebugUnitTest"
GREEN = '<testsuite name="a.B" tests="1"><testcase classname="a.B" name="works"/></testsuite>'


def job_id(answer):
    return re.match(r"Job: (\w+)\n", answer)[1]


def stand_in(path, script=""):
    """A program that leaves its arguments in the workspace, in `<its name>.argv`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\nprintf '%s\\n' \"$@\" > {path.name}.argv\n{script}\n")
    path.chmod(0o755)


def arguments_of(site, program="gradlew"):
    return site.read(f"{program}.argv").decode().splitlines()


def printing(text, to="&1"):
    """A shell command that writes `text`."""
    return f"cat >{to} <<'END'\n{text}\nEND\n"


def reporting(xml, path=f"{RESULTS}/TEST-a.B.xml"):
    return f"mkdir -p {Path(path).parent}\n{printing(xml, path)}"
