from contextlib import closing

import pytest

from tests.bridge.helpers import ScriptedModel
from tests.models.servers import llama_server, ollama  # noqa: F401


@pytest.fixture
def api():
    """A test that is marked `both_apis` gets each in turn."""
    return "ollama"


@pytest.fixture
def model(api):
    with closing(ScriptedModel(api)) as model:
        yield model
