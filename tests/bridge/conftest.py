import asyncio
from contextlib import closing

import pytest

from handyman.bridge import MCPBridge
from tests.bridge.helpers import ScriptedModel, enter_site


@pytest.fixture
def api():
    """A test that is marked `both_apis` gets each in turn."""
    return "ollama"


@pytest.fixture
def model(api, site, monkeypatch):
    """A scripted model, at which this process's settings point."""
    with closing(ScriptedModel(api)) as model:
        enter_site(site, monkeypatch, **model.variables)
        yield model


@pytest.fixture
def run(model, monkeypatch):
    """Runs prompts in one conversation, and gives the last result. Capitals are environment variables."""

    async def converse(prompts, options):
        async with MCPBridge(**options) as bridge:
            if len(prompts) == 1:
                return await bridge.run(prompts[0])
            conversation = bridge.conversation()
            return [await conversation.run(prompt) for prompt in prompts][-1]

    def run(*prompts, **options):
        for name in [name for name in options if name.isupper()]:
            value = options.pop(name)
            monkeypatch.delenv(name) if value is None else monkeypatch.setenv(name, str(value))
        return asyncio.run(converse(prompts or ["Do it."], options))

    return run


@pytest.fixture
def chat(site, model):
    return lambda *arguments, **options: site.cli("chat", *arguments, **model.variables, **options)
