import shutil

import pytest


@pytest.fixture
def programs(site):
    """A folder that is the server's whole PATH, with no build tool in it until a test puts one there."""
    folder = site.out / "programs"
    folder.mkdir()
    for name in ("bwrap", "sh", "cat", "mkdir", "sleep", "touch", "seq", "ln"):
        (folder / name).symlink_to(shutil.which(name))
    return folder


@pytest.fixture
def server(site, programs):
    return site.stdio(PATH=programs, JAVA_HOME=None)
