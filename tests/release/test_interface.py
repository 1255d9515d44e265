"""A release's tools, flags, routes and settings are all still there. Later code may only add to them."""

import sys

import httpx
import pytest

from tests.harness import PATIENCE, free_port, is_listening, wait_until
from tests.release import interface


def narrowings(now, released, where):
    """Yield each way in which the schema `now` refuses a value that `released` accepted."""
    if now.get("type") != released.get("type"):
        yield f"{where} was of type {released.get('type')}, and is {now.get('type')}"
    if "enum" in now and not ("enum" in released and set(released["enum"]) <= set(now["enum"])):
        yield f"{where} allows only {now['enum']}"
    for name in set(now.get("required", ())) - set(released.get("required", ())):
        yield f"{where}.{name} is newly required"
    if "items" in now:
        yield from narrowings(now["items"], released.get("items", {}), f"{where}[]")
    for name, part in released.get("properties", {}).items():
        if name in now.get("properties", {}):
            yield from narrowings(now["properties"][name], part, f"{where}.{name}")
        else:
            yield f"{where}.{name} is gone"


def missing(released, now):
    return [name for name in released if name not in now]


def test_every_tool_accepts_the_arguments_that_it_did(site, release):
    now, released = interface.schemas(site.http(**interface.ALL_OFFERED)), release.load("tools.json")
    assert missing(released, now) == []
    assert [found for name in released for found in narrowings(now[name], released[name], name)] == []


@pytest.mark.parametrize(("flags", "table"), [([], "selections.json"), (["--read-only"], "read_only.json")])
def test_every_profile_and_toolset_lists_the_tools_that_it_did(site, release, flags, table):
    web = site.http(*flags, **interface.ALL_OFFERED)
    lost = {name: missing(tools, interface.listing(web, name)) for name, tools in release.load(table).items()}
    assert {name: tools for name, tools in lost.items() if tools} == {}


def test_every_subcommand_takes_the_flags_and_arguments_that_it_did(site, release):
    for name, released in release.load("commands.json").items():
        now = interface.usage(site, name)
        assert missing(released["flags"], now["flags"]) == [], name
        assert missing(released["choices"], now["choices"]) == [], name
        assert now["required"] <= released["required"], name
        assert now["required"] + now["optional"] >= released["required"] + released["optional"], name


def start_uvicorn(site):
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", "main:app", "--port", port]
    process, log = site.spawn(command, interface.copy_entry_files(site), {})
    wait_until(lambda: is_listening(port) or process.poll() is not None)
    assert process.poll() is None, log.read_text()
    return f"http://127.0.0.1:{port}"


def start_main_py(site):
    return site.http(command=[sys.executable, interface.copy_entry_files(site) / "main.py"]).origin


def start_handyman(site):
    return site.http().origin


@pytest.mark.parametrize("start", [start_handyman, start_main_py, start_uvicorn])
def test_every_route_answers_as_it_did(site, release, start):
    origin, released = start(site), release.load("routes.json")
    with httpx.Client(timeout=PATIENCE, trust_env=False) as http:
        assert {route: interface.answer_to(http, origin, route) for route in released} == released
        assert http.get(f"{origin}/health").json().keys() >= {"status", "version"}


def assert_settings(now, rows, column):
    assert {variable: now.get(row["name"], "gone") for variable, row in rows.items()} == {
        variable: row[column] for variable, row in rows.items()
    }


def test_every_setting_keeps_its_default(site, release):
    assert_settings(interface.settings(site), release.load("settings.json"), "default")


# Each of these two names would hide that the other has stopped working.
@pytest.mark.parametrize("left_out", ["WORKSPACE_ROOT", "MCP_BASE_DIR"])
def test_every_variable_sets_what_it_did(site, release, left_out):
    rows = {variable: row for variable, row in release.load("settings.json").items() if variable != left_out}
    samples = {variable: row["sample"] for variable, row in rows.items()}
    assert_settings(interface.settings(site, **samples), rows, "value")


def test_the_users_env_file_is_read_where_it_was(site, release):
    rows, file = release.load("settings.json"), site.home / ".config/handyman/.env"
    file.parent.mkdir(parents=True)
    lines = "".join(f"{variable}={row['sample']}\n" for variable, row in rows.items())
    file.write_text(lines.replace("SITE", str(site.root)))
    assert_settings(interface.settings(site), rows, "value")
