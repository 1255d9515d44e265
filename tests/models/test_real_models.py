"""The bridge against real Ollama and llama-server, with SmolLM2-1.7B-Instruct."""

import asyncio
import json

import httpx
import pytest

from handyman.bridge import MCPBridge, MCPToolDef
from handyman.bridge.call_formats import call_schema
from handyman.bridge.text_calls import recover
from handyman.features.llm.budget import tokens
from handyman.features.llm.messages import ContextOverflowError, Message, Request, ToolSpec
from handyman.features.llm.model_client import Endpoint, ModelClient
from handyman.settings.load import load_settings
from tests.bridge.helpers import enter_site
from tests.harness import HANDYMAN, ROOT
from tests.models.servers import MODEL, MODEL_WITHOUT_TOOLS, SLOW

pytestmark = [pytest.mark.models, pytest.mark.timeout(2 * SLOW)]


@pytest.fixture(params=["ollama", "llama_server"])
def real(request, site, monkeypatch):
    server = request.getfixturevalue(request.param)
    enter_site(site, monkeypatch, **server.variables)
    return server


def run(prompt, **options):
    async def once():
        async with MCPBridge(**options) as bridge:
            return await bridge.run(prompt)

    result = asyncio.run(once())
    print(result)
    return result


def ask(request):
    async def once():
        client = ModelClient(Endpoint.of(load_settings()))
        try:
            return await client.chat(request)
        finally:
            await client.aclose()

    return asyncio.run(once())


def test_a_prompt_ends_in_a_real_call_and_an_answer_that_only_the_tool_knew(real):
    async def count_stock(item):
        return f"{7341 if 'bolt' in item.lower() else 0} in stock"

    schema = {"type": "object", "properties": {"item": {"type": "string"}}, "required": ["item"]}
    tool = MCPToolDef("count_stock", "Count how many of an item are in stock.", schema, count_stock)
    result = run("How many bolts are in stock?", extra_tools=[tool], include_shell=False)
    assert result.error is None
    assert [(call.name, call.ok) for call in result.tool_calls_made] == [("count_stock", True)]
    assert "7341" in result.content.replace(",", "")


def test_chat_reads_a_file_of_the_workspace(real, site):
    site.write("door.txt", "The door code is 4821.\n")
    prompt = 'Read the file "door.txt" and tell me the door code.'
    chat, calls = site.spawn(
        [*HANDYMAN, "chat", "--tools", "read_file,list_files", prompt], None, real.variables
    )
    answer = chat.communicate()[0].decode()
    print(calls.read_text(), answer)
    assert chat.returncode == 0
    assert "* read_file" in calls.read_text()
    assert "4821" in answer


def test_a_reply_keeps_to_a_schema(real):
    schema = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    question = Message("user", "What is the capital of France? Answer in JSON.")
    reply = ask(Request(MODEL, [question], schema=schema, context_tokens=4096))
    assert json.loads(reply.text)["city"] == "Paris"


def test_a_schema_beside_the_tools_makes_the_reply_a_call(real):
    parameters = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
    tools = [ToolSpec("read_file", "Read a file.", parameters)]
    hello = Message("user", "Say hello, and call no tool.")
    reply = ask(Request(MODEL, [hello], tools, call_schema(tools), context_tokens=4096))
    calls = reply.calls or recover(reply.text, "read_file".__eq__).calls
    assert [call.name for call in calls] == ["read_file"]


def test_a_request_past_the_context_is_refused_and_not_cut_in_silence(real):
    with pytest.raises(ContextOverflowError):
        ask(Request(MODEL, [Message("user", "1234567890" * 500)], context_tokens=4096))


@pytest.mark.parametrize(
    ("model", "remedy"), [("nope", "`ollama pull nope`"), (MODEL_WITHOUT_TOOLS, "does not support tools")]
)
def test_ollama_s_own_refusals_get_their_remedies(ollama, site, monkeypatch, model, remedy):
    enter_site(site, monkeypatch, **ollama.variables)
    assert remedy in run("Hello", model=model).error


@pytest.mark.parametrize("name", ["LICENSE", "tools.json", "handyman/sandbox/runner.py", "scripts/setup"])
def test_the_estimate_of_tokens_is_near_a_real_tokenizer_s_count(llama_server, name):
    text = (ROOT / name).read_text()
    answer = httpx.post(f"{llama_server.url}/tokenize", json={"content": text}, trust_env=False, timeout=SLOW)
    ratio = tokens(text) / len(answer.json()["tokens"])
    print(name, ratio)
    assert 0.9 < ratio < 1.4
