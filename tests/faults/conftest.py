import pytest


@pytest.fixture
def scale(request):
    """Picks between a test's quick size and its full one."""
    return lambda quick, full: full if request.config.getoption("full") else quick
