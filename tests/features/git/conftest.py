import pytest


@pytest.fixture
def repo(site):
    """The workspace as a repository with one commit."""
    site.git("init", "-b", "main")
    site.write("a.txt", "one\n")
    site.git("add", ".")
    site.git("commit", "-m", "First")
    return site


@pytest.fixture
def sub(repo):
    """A server whose workspace is `ws/apps/app`."""
    repo.write("apps/app/in.txt", "in\n")
    repo.git("add", ".")
    repo.git("commit", "-m", "Add the app")
    return repo.stdio(MCP_BASE_DIR=repo.ws / "apps/app")
