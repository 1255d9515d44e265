import pytest

from tests.release.recorded import DATA, Release


@pytest.fixture(params=sorted(folder.name for folder in DATA.iterdir()))
def release(request):
    """What one release offered and wrote. A test that takes this runs once for each release."""
    return Release(DATA / request.param)
