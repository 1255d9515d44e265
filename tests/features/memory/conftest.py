import pytest

from tests.harness import Site


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One server for a module whose tests each keep to a project of their own."""
    site = Site(tmp_path_factory.mktemp("memory").resolve())
    yield site.stdio()
    site.close()


class InProject:
    def __init__(self, server, name):
        self.server, self.name = server, name

    def ok(self, tool, /, **arguments):
        return self.server.ok(tool, **{"project": self.name, **arguments})

    def fails(self, tool, /, **arguments):
        return self.server.fails(tool, **{"project": self.name, **arguments})


@pytest.fixture
def project(shared, tmp_path):
    return InProject(shared, f"p{abs(hash(tmp_path))}")
