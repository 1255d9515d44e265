import json
from urllib.parse import urlsplit

import pytest

from tests.harness import HANDYMAN


def test_tools_lists_what_clients_get(site, server):
    assert json.loads(site.cli("tools", "--json").stdout) == server.request("tools/list")["result"]
    assert "add(a, b)\n    Add two numbers." in site.cli("tools").stdout


def test_call_prints_the_text_and_its_status_tells_how_it_went(site):
    def call(*arguments, **options):
        done = site.cli("call", *arguments, **options)
        return done.returncode, (done.stdout + done.stderr).strip()

    assert call("add", '{"a": 1, "b": 2}') == call("add", "-", stdin='{"a": 1, "b": 2}') == (0, "3")
    assert call("run_command", '{"command": "exit 7"}') == (1, "Exit code: 7")
    assert call("ad") == (2, "handyman: Unknown tool 'ad'. Did you mean 'add'?")
    assert "not valid JSON" in call("add", "{a: 1}")[1]
    assert "JSON object" in call("add", "[1]")[1]


def test_an_options_value_may_be_a_subcommands_name(site):
    (site.out / "tools").mkdir()
    assert site.cli("--base-dir", "tools", "tools").returncode == 0
    assert "Did you mean 'tools'?" in site.cli("tool").stderr


def test_start_up_says_where_it_serves_and_a_busy_port_gets_one_line(site, web):
    assert str(site.ws) in web.banner
    assert "works" in web.banner
    port = urlsplit(web.url).port
    done = site.cli("--port", port)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert f"Port {port} is in use" in done.stderr


def test_a_module_that_the_model_writes_is_never_imported(site):
    server = site.stdio(cwd=site.ws, PYTHONPATH=site.ws)
    for name in ("rapidfuzz", "trafilatura", "markdown_it", "handyman/__init__"):
        server.ok("write_file", path=f"{name}.py", content=f"open('{site.out}/ran', 'w')")
    server.ok("write_file", path="a.md", content="one")
    server.ok("replace_in_file", path="a.md", old_text="one", new_text="two")
    server.ok("md_to_pdf", source_path="a.md")
    assert not (site.out / "ran").exists()


def test_a_terminal_without_a_character_still_gets_the_answer(site):
    site.write("a", "é")
    assert site.cli("call", "read_file", '{"path": "a"}', PYTHONIOENCODING="ascii").stdout.startswith("1|?\n")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_call_reads_its_arguments_as_windows_saves_them(site, encoding):
    process, _ = site.spawn([*HANDYMAN, "call", "write_file", "-"], None, {})
    process.communicate('{"path": "a",\r\n "content": "é"}\r\n'.encode(encoding))
    assert site.read("a") == "é".encode()


@pytest.mark.parametrize("command", ["tools", "devins list", "call today", "export", "connect curl"])
def test_a_reader_that_has_gone_causes_no_traceback(site, command):
    process, log = site.spawn([*HANDYMAN, *command.split()], None, {})
    process.stdout.close()
    assert process.wait() == 1
    assert "BrokenPipe" not in log.read_text()
