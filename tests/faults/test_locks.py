"""A folder that another program has locked, or that cannot be locked."""

import json
import sys

from tests.harness import HANDYMAN

WITHOUT_FLOCK = """
import errno, fcntl, sys
from handyman.cli.main import main

def refuse(*_):
    raise OSError(errno.ENOLCK, "No locks available")

fcntl.flock = refuse
sys.exit(main())
"""


def test_an_export_does_not_wait_for_the_lock_of_the_script_that_runs_it(site):
    done = site.cli("export", "notes.json", command=["flock", "--no-fork", str(site.out), *HANDYMAN])
    assert done.returncode == 0, done.stderr
    [export] = site.out.iterdir()
    assert json.loads(export.read_text()).keys() == json.loads(site.cli("export").stdout).keys()


def test_git_works_where_folders_cannot_be_locked(site):
    site.git("init")
    site.write("a", "x")
    server = site.stdio(command=[sys.executable, "-c", WITHOUT_FLOCK])
    server.ok("git_commit_checkpoint", message="first")
    assert site.git("ls-files") == "a\n"
    assert list(site.state.glob("*/git/*")) == []
