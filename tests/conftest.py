import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.harness import ROOT, Site

# The same examples on every run, and no verdict that depends on the machine's speed.
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

_OPT_IN = [folder.name for folder in (ROOT / "scripts/suites").iterdir()]


def pytest_configure(config):
    # A shell ignores Ctrl-C for what it starts in the background, and our servers would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for marker in _OPT_IN:
        config.addinivalue_line("markers", f"{marker}: needs what `scripts/test --{marker}` installs")


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run tests/faults at full size")
    for marker in _OPT_IN:
        parser.addoption(f"--{marker}", action="store_true", help=f"also run the tests marked {marker}")


def pytest_collection_modifyitems(config, items):
    off = [marker for marker in _OPT_IN if not config.getoption(marker)]
    left_out = [item for item in items if any(item.get_closest_marker(marker) for marker in off)]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path.resolve())
    yield site
    site.close()


@pytest.fixture
def server(site):
    """A stdio server on the site's workspace."""
    return site.stdio()


@pytest.fixture
def small(site):
    """A stdio server with the `small` profile."""
    return site.stdio("--tools", "small")


@pytest.fixture
def web(site):
    """An HTTP server on the site's workspace."""
    return site.http()
