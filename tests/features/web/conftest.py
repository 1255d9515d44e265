import pytest

from tests.features.web.origin import Origin
from tests.harness import Site


@pytest.fixture
def origin():
    with Origin() as origin:
        yield origin


@pytest.fixture(scope="module")
def allowed():
    with Origin() as origin:
        yield origin


@pytest.fixture(scope="module")
def reader(tmp_path_factory, allowed):
    """A server that may fetch from `allowed`. Tests share it, since its worker takes a second to start."""
    site = Site(tmp_path_factory.mktemp("reader").resolve())
    yield site.stdio(MCP_FETCH_ALLOW=allowed.address)
    site.close()


@pytest.fixture
def read(reader, allowed):
    """What fetch_content makes of a response."""
    return lambda *response, **headers: reader.ok("fetch_content", url=allowed.serve(*response, **headers))
