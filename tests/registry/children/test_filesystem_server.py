"""The reference filesystem server, started through `npx` as its users do."""

import asyncio
import json
import signal

import pytest
from mcp import Client

from tests.harness import ROOT, processes_with, wait_until
from tests.registry.children.servers import configured, listed
from tests.registry.children.test_schemas import assert_portable

pytestmark = pytest.mark.live


@pytest.fixture
def shared(site):
    folder = site.root / "shared files"
    folder.mkdir()
    return folder


@pytest.fixture
def options(site, shared):
    entry = {
        "command": "npx",
        "args": ["--offline", "--no", "--", "@modelcontextprotocol/server-filesystem", str(shared)],
        "cwd": str(ROOT / ".tools/filesystem-server"),
        "env": {"PATH": f"{ROOT}/.tools/node/bin:/usr/bin:/bin", "npm_config_update_notifier": "false"},
    }
    return configured(site, fs=entry)


def test_a_stdio_only_server_is_used_over_http(site, shared, options):
    web = site.http(*options)
    note = str(shared / "note.txt")
    (shared / "dot.png").write_bytes(b"\x89PNG")

    async def use():
        async with Client(web.url) as client:
            await client.call_tool("fs__write_file", {"path": note, "content": "héllo\nworld\n"})
            await client.call_tool(
                "fs__edit_file", {"path": note, "edits": [{"oldText": "world", "newText": ""}]}
            )
            read = await client.call_tool("fs__read_text_file", {"path": note})
            image = await client.call_tool("fs__read_media_file", {"path": str(shared / "dot.png")})
            return read, image, (await client.list_tools()).tools

    read, image, tools = asyncio.run(use())
    assert read.content[0].text == (shared / "note.txt").read_text() == "héllo\n\n"
    assert (image.content[0].type, image.content[0].data) == ("image", "iVBORw==")
    assert {"read_file", "fs__read_file"} <= {tool.name for tool in tools}
    for tool in tools:
        assert_portable(tool.input_schema)
    assert "Access denied" in web.fails("fs__read_text_file", path=str(site.out / "mcp.json"))


def test_read_only_follows_its_annotations(site, options):
    names = listed(site, *options, "--read-only", "--tools", "fs")
    assert "fs__list_directory" in names
    assert not {"fs__write_file", "fs__move_file"} & set(names)


def test_the_server_behind_npx_ends_when_we_are_killed(site, shared, options):
    parent = site.stdio(*options)
    assert str(shared) in parent.ok("fs__list_allowed_directories")
    assert processes_with(str(shared))
    parent.stop(signal.SIGKILL)
    wait_until(lambda: not processes_with(str(shared)))


def test_a_devin_file_calls_it_by_bare_name(site, shared, options):
    (shared / "a.txt").touch()
    (site.out / "a.devin").write_text(f"/list_directory\n```json\n{json.dumps({'path': str(shared)})}\n```\n")
    done = site.cli("devins", "run", "a.devin", *options)
    assert (
        done.stdout == 'Execute list_directory tool\'s result\n[{"type": "text", "text": "[FILE] a.txt"}]\n'
    )
