"""Suggestions from real model servers, with SmolLM2-1.7B-Instruct."""

import json

import pytest

from tests.features.tool_search.helpers import OllamaDev
from tests.models.servers import SLOW

pytestmark = [pytest.mark.models, pytest.mark.timeout(2 * SLOW)]


@pytest.mark.parametrize("kind", ["ollama", "llama_server"])
def test_a_real_model_suggests_a_call_that_runs(site, request, kind):
    site.write("app/src/main/java/LoginScreen.kt", "class LoginScreen\n")
    web = site.http("--ollamadev", **request.getfixturevalue(kind).variables)
    # The app's own limit on silence.
    web.http.timeout = 30
    app = OllamaDev(web)
    asked = {"goal": "Find where the class LoginScreen is declared", "phase": "discovery"}
    answer = app.says(f"MCP_CALL: suggest_next_action | {json.dumps(asked)}")
    print(answer.text)
    assert not answer.is_error, answer.text
    said = json.loads(answer.text)
    assert 0 <= said["confidence"] <= 1
    followed = app.says(f"MCP_CALL: {said['tool_name']} | {json.dumps(said['arguments'])}")
    print(followed.text)
    assert not followed.is_error, followed.text
