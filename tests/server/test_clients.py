"""The real SDK clients, and what the other clients are known to send."""

import asyncio
import json
import subprocess

import pytest
from mcp import Client, MCPError, StdioServerParameters

from tests.harness import (
    FIXTURE_TOOLBOX,
    HANDYMAN,
    MODERN,
    ROOT,
    StdioClient,
    looks_failed,
    message,
    processes_with,
    tool_call,
    unique_seconds,
    wait_until,
)


@pytest.mark.parametrize("transport", ["http", "stdio"])
@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), (MODERN, MODERN), ("auto", MODERN)])
def test_the_python_sdk(site, transport, mode, version):
    flags = ["--toolbox", str(FIXTURE_TOOLBOX)]
    command = StdioServerParameters(
        command=HANDYMAN[0], args=[*HANDYMAN[1:], "--stdio", *flags], env=site.environment()
    )
    target = site.http(*flags).url if transport == "http" else command
    seconds, steps = unique_seconds(), []

    async def note(progress, total, text):
        steps.append(progress)

    async def use():
        async with Client(target, mode=mode) as client:
            assert client.protocol_version == version
            assert "read_file" in [tool.name for tool in (await client.list_tools()).tools]
            assert not (await client.call_tool("write_file", {"path": "a", "content": "é"})).is_error
            assert "é" in (await client.call_tool("run_command", {"command": "cat a"})).content[0].text
            assert (await client.call_tool("read_file", {"path": "../x"})).is_error
            blocks = (await client.call_tool("test_multiple_content_types", {})).content
            assert [block.type for block in blocks] == ["text", "image", "resource"]
            await client.call_tool("test_tool_with_progress", {}, progress_callback=note)
            with pytest.raises(MCPError, match="Unknown tool"):
                await client.call_tool("nope", {})
            slow = asyncio.create_task(client.call_tool("run_command", {"command": f"sleep {seconds}; :"}))
            await asyncio.to_thread(wait_until, lambda: processes_with(seconds))
            slow.cancel()
            await asyncio.to_thread(wait_until, lambda: not processes_with(seconds))

    asyncio.run(use())
    assert steps == [0, 50, 100]


@pytest.mark.live
def test_the_typescript_sdk_of_llama_cpps_web_ui(web):
    script = """
        import { Client } from "@modelcontextprotocol/sdk/client/index.js";
        import * as http from "@modelcontextprotocol/sdk/client/streamableHttp.js";
        const client = new Client({ name: "test", version: "0" });
        await client.connect(new http.StreamableHTTPClientTransport(new URL(process.argv[1] + "?tools=all")));
        const { tools } = await client.listTools();
        const command = "sleep 3.5; echo hi";
        const slow = await client.callTool({ name: "run_command", arguments: { command } });
        console.log(JSON.stringify([tools[0].name, slow]));
        await client.close();
    """
    command = [ROOT / ".tools/node/bin/node", "--input-type=module", "-e", script, web.url]
    done = subprocess.run(command, cwd=ROOT / ".tools/typescript-client", capture_output=True, check=True)
    assert json.loads(done.stdout) == [
        "today",
        {"content": [{"type": "text", "text": "Exit code: 0\nstdout:\nhi"}]},
    ]


def test_bare_curl_needs_no_handshake_or_headers(web):
    def curl(body):
        command = ["curl", "-sS", "--noproxy", "*", "-d", json.dumps(body), web.url]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["result"]

    assert curl(tool_call("add", {"a": 1, "b": 2})) == {"content": [{"type": "text", "text": "3"}]}
    assert curl(message("tools/list")) == curl(message("tools/list"))
    assert "serverInfo" in curl(message("initialize"))


def test_ollamadev_sends_floats_and_reads_any_word_of_failure_as_one(site, web):
    headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-06-18"}

    def call(tool, **arguments):
        opened = web.post(message("initialize", {"protocolVersion": "2025-06-18"}), headers)
        assert opened.json()["result"]["protocolVersion"] == "2025-06-18"
        session = {**headers, "Mcp-Session-Id": opened.headers["mcp-session-id"]}
        response = web.post(tool_call(tool, arguments), session)
        assert response.status_code == 200
        return json.loads(response.text.rpartition("data:")[2])["result"]

    for result in [
        call("write_file", path="d/a", content="x\n"),
        call("read_file", path="d/a", line_start=1.0, line_count=1.0e7),
        call("replace_in_file", path="d/a", old_text="x", new_text="y"),
        call("search_files", query="none"),
        call("run_command", command="echo a; echo b >&2", timeout=60.0),
        call("remove_directory", path="d", recursive=True),
        call("undo_edit"),
        call("list_edits", limit=2.0),
        call("ping"),
    ]:
        assert not looks_failed(result), result
    assert looks_failed(call("run_command", command="false"))


def test_llama_cpps_web_ui_passes_its_preflight_and_handshake(web):
    origin = {"Origin": "http://127.0.0.1:8080"}
    allowed = web.http.options(web.url, headers={**origin, "Access-Control-Request-Method": "POST"}).headers
    assert "POST" in allowed["access-control-allow-methods"]
    needed = (
        "content-type mcp-protocol-version mcp-session-id authorization last-event-id mcp-method mcp-name"
    )
    assert set(needed.split()) <= set(allowed["access-control-allow-headers"].split(", "))
    hello = message("initialize", {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}, 0)
    opened = web.post(hello, origin)
    assert opened.json()["id"] == 0
    assert opened.headers["access-control-expose-headers"] == "Mcp-Session-Id"
    assert web.http.get(web.url, headers=origin).status_code == 405
    after_a_restart = {**origin, "Mcp-Session-Id": "from an earlier server"}
    assert web.post(message("tools/list"), after_a_restart).status_code == 200


@pytest.mark.parametrize("version", ["2024-11-05", "2025-03-26"])
def test_autodev_starts_in_its_project_and_never_reads_stderr(site, version):
    site.write("a.txt", "here\n")
    command = [*HANDYMAN, "--stdio", "--toolbox", FIXTURE_TOOLBOX]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, cwd=site.ws, env=site.environment(MCP_BASE_DIR=None), **pipes) as process:
        server = StdioClient(process, site.write("log", ""))
        try:
            assert (
                server.request("initialize", {"protocolVersion": version})["result"]["protocolVersion"]
                == version
            )
            assert server.ok("noisy") == "quiet"
            assert server.ok("read_file", path="a.txt").startswith("1|here")
            assert "not found" in server.fails("read_file", path="b.txt")
        finally:
            server.stop()
    assert len(server.lines) == 4


def test_a_piped_request_is_answered_although_the_input_ends_at_once(site):
    done = site.cli("--stdio", stdin="\n" + json.dumps(tool_call("add", {"a": 1, "b": 2})))
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout)["result"]["content"][0]["text"] == "3"
