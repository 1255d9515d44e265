import json

import pytest

from tests.registry.children.servers import configured, listed, scripted
from tests.text.json_wording import TRAILING_COMMA


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_another_client_is_read(site, encoding):
    (site.out / "café").mkdir()
    servers = {
        "kid": scripted("é", type="stdio", autoApprove=["echo"], cwd="café", env=None, timeout=600_000),
        "off": scripted(disabled=True),
        "off2": {"enabled": "false"},
        "remote": {"type": "http", "url": "http://127.0.0.1:1/mcp"},
    }
    path = site.out / "mcp.json"
    text = json.dumps({"theme": "dark", "mcpServers": servers}, indent=2, ensure_ascii=False)
    path.write_text(text, encoding=encoding, newline="\r\n")
    assert {name.split("__")[0] for name in listed(site, "--mcp-config", path) if "__" in name} == {"kid"}
    done = site.cli("call", "kid__about", "--mcp-config", path, cwd=site.home)
    seen = json.loads(done.stdout)
    assert (seen["cwd"], seen["argv"][-1]) == (str(site.out / "café"), "é")
    assert "'remote' is left out" in done.stderr


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('{"mcpServers": {\n"a": {},}}', f"line 2: {TRAILING_COMMA}"),
        ("[]", 'expected {"mcpServers"'),
        ('{"mcpServers": {"a": {"command": "x"}, "a": {"command": "y"}}}', '"a" is given twice'),
        ('{"mcpServers": {"a b": {"command": "x"}, "a__b": {"command": "y"}}}', "both be called 'a_b'"),
        ('{"mcpServers": {"a": {}}}', "server 'a': \"command\""),
        ('{"mcpServers": {"a": {"command": "x", "args": "-y z"}}}', '"args" must be a list'),
        ('{"mcpServers": {"a": {"command": "x", "args": [3.10]}}}', '"args" must hold only text'),
        ('{"mcpServers": {"a": {"command": "x", "env": ["A=b"]}}}', '"env" must be an object'),
        ('{"mcpServers": {"a": {"command": "x", "disabled": "maybe"}}}', '"disabled" must be'),
        ('{"mcpServers": {"a": {"command": "x", "timeout": "soon"}}}', '"timeout" must be'),
        (None, "no such file"),
    ],
)
def test_a_bad_file_stops_start_up_with_one_line(site, text, problem):
    if text:
        (site.out / "mcp.json").write_text(text)
    done = site.cli("--stdio", "--mcp-config", "mcp.json")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "mcp.json" in done.stderr
    assert problem in done.stderr


def test_a_mistyped_server_in_tools_gets_the_nearest(site):
    done = site.cli("tools", *configured(site, weather=scripted()), "--tools", "wether")
    assert "Did you mean 'weather'?" in done.stderr
