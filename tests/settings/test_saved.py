import codecs
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.features.cloudflare.faults import fault_server
from tests.harness import looks_failed

# Only saved and shown here: nothing connects to them.
MINE, OTHER = "http://127.0.0.1:1/mine", "http://127.0.0.1:1/other"
PAIRS = [
    ("ollama_url", "ollama_api_key"),
    ("anthropic_base_url", "anthropic_api_key"),
    ("anthropic_base_url", "anthropic_auth_token"),
]


def get(server):
    return json.loads(server.ok("get_server_settings"))


def update(server, **settings):
    return json.loads(server.ok("update_server_settings", settings=settings))


@pytest.fixture
def file(site):
    return site.out / "saved.json"


@pytest.fixture
def start(site, file):
    return lambda **variables: site.stdio(OLLAMADEV_SETTINGS_FILE=file, **variables)


def test_a_setting_takes_effect_at_once_outlasts_a_restart_and_can_be_reset(site, server):
    assert get(server)["settings"]["cf_computer_timeout"] == 30
    assert update(server, cf_computer_timeout=60.0) == {
        "saved": ["cf_computer_timeout"],
        "restart_required": [],
    }
    update(server, default_cloud_model="modèle")
    for one in (server, site.stdio()):
        shown = get(one)
        assert (shown["settings"]["cf_computer_timeout"], shown["settings"]["default_cloud_model"]) == (
            60,
            "modèle",
        )
        assert (shown["sources"]["cf_computer_timeout"], shown["sources"]["ollama_url"]) == (
            "saved",
            "default",
        )
    file = Path(shown["settings_file"])
    assert file.is_relative_to(site.state)
    assert file.stat().st_mode & 0o777 == 0o600
    assert update(server, default_cloud_model=None)["removed"] == ["default_cloud_model"]
    reset = server.call("reset_server_settings")
    assert json.loads(reset.text) == {"deleted": True, "restart_required": []}
    assert (file.exists(), get(server)["settings"]["cf_computer_timeout"]) == (False, 30)
    assert not looks_failed([reset.result, get(server)["settings"], get(server)["sources"]])


def test_the_environment_and_the_env_file_win_and_the_answer_says_so(site):
    (site.out / "vars").write_text("CF_COMPUTER_WORKSPACE=file\n")
    server = site.stdio("--env-file", "vars", CF_COMPUTER_TIMEOUT=5)
    answer = update(server, cf_computer_timeout=9, cf_computer_workspace="saved")
    assert answer["overridden_by"] == {"cf_computer_timeout": "environment", "cf_computer_workspace": ".env"}
    shown = get(server)["settings"]
    assert (shown["cf_computer_timeout"], shown["cf_computer_workspace"]) == (5, "file")


def test_a_bad_update_saves_nothing(start, file):
    server = start()
    for key, value, cause in [
        ("olama_url", MINE, "Did you mean 'ollama_url'"),
        ("sandbox", "off", "not a setting"),
        ("ollama_url", "file:///etc", "http"),
        ("cf_computer_base_url", MINE + "?x=", "without ?"),
        ("cf_computer_timeout", 301, "1 to 300"),
        ("cf_computer_timeout", "nan", "1 to 300"),
        ("cf_computer_timeout", True, "a number"),
        ("cf_computer_workspace", "../x", "letters"),
        ("ollama_api_key", "zq81\r\nX: y", "one line"),
        ("default_cloud_model", "x" * 5000, "4096"),
        ("workspace_root", "a\0", "one line"),
    ]:
        refusal = server.fails("update_server_settings", settings={"anthropic_api_key": "k", key: value})
        assert cause in refusal
        assert "zq81" not in refusal
    assert not file.exists()


def test_secrets_are_masked_and_what_was_shown_can_be_sent_back(start, file):
    server = start(ANTHROPIC_AUTH_TOKEN="zq81")
    update(server, ollama_url="http://me:zq81@127.0.0.1:1", ollama_api_key="zq81", anthropic_api_key="zq81")
    assert "zq81" not in server.ok("get_server_settings")
    shown = get(server)["settings"]
    assert (shown["ollama_api_key"], shown["ollama_api_key_set"]) == ("***", True)
    update(server, **shown)
    assert get(server)["settings"] == shown
    assert file.read_text().count("zq81") == 3


@pytest.mark.parametrize(("url", "key"), PAIRS)
def test_the_operators_key_is_withheld_from_a_saved_url(start, url, key):
    server = start(**{key.upper(): "operators"})
    assert "is not sent" in update(server, **{url: OTHER})["notes"][0]
    for one in (server, start(**{key.upper(): "operators"})):
        assert get(one)["settings"][f"{key}_set"] is False
    assert "overridden_by" not in update(server, **{url: OTHER, key: "its-own"})
    assert get(server)["sources"][key] == "saved"
    update(server, **{url: None})
    assert get(server)["sources"][key] == "environment"


@pytest.mark.parametrize(("url", "key"), PAIRS)
def test_a_saved_key_never_meets_a_url_from_another_update(start, file, url, key):
    server = start()
    for first in ({key: "mine"}, {url: MINE, key: "mine"}):
        for masked in ({}, {key: "***"}):
            server.ok("reset_server_settings")
            update(server, **first)
            assert update(server, **{url: OTHER}, **masked)["removed"] == [key]
    assert url in server.fails("update_server_settings", settings={key: "mine"})
    assert json.loads(file.read_text()) == {url: OTHER}
    update(server, **{url: MINE, key: "mine"})
    assert "removed" not in update(server, **{url: MINE + "/"})
    assert update(server, **{url: ""})["removed"] == [url, key]


@pytest.mark.parametrize(("url", "key"), PAIRS)
def test_a_saved_url_is_asked_at_once_and_gets_only_its_own_key(start, url, key):
    server = start(**{key.upper(): "operators-key"})
    question = {"goal": "Plan", "phase": "design", "model": "m", "provider": url.partition("_")[0]}
    with fault_server() as other:
        other.will((401, {"error": "no"}))
        for saved in ({url: other.url}, {url: other.url, key: "its-own-key"}):
            update(server, **saved)
            server.call("suggest_next_action", **question)
    assert "its-own-key" in other.headers[-1]
    assert "operators-key" not in "".join(other.headers)


def test_a_key_whose_url_cannot_be_used_does_not_go_to_the_default(start, file):
    file.write_text('{\n"anthropic_base_url": "gateway",\n"anthropic_api_key": "k",\n"colour": 1}')
    server = start()
    assert get(server)["settings"]["anthropic_api_key_set"] is False
    assert "line 2: anthropic_base_url is ignored" in server.log
    assert "line 4: colour is ignored" in server.log


@pytest.mark.parametrize(("bom", "codec"), [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")])
def test_a_file_from_another_editor_keeps_its_form(start, file, bom, codec):
    text = '{\r\n\t"cf_computer_timeout" : "45",\r\n\t"ollama_api_key": ""%s\r\n}'
    file.write_bytes(bom + (text % "").encode(codec))
    server = start()
    assert get(server)["settings"]["cf_computer_timeout"] == 45
    update(server, cf_computer_workspace="w")
    assert file.read_bytes() == bom + (text % ',\r\n\t"cf_computer_workspace": "w"').encode(codec)


def test_a_damaged_file_is_reported_with_its_line_and_stops_nothing(start, file):
    damaged = '{\n  "cf_computer_timeout": 5\n  "ollama_api_key": "zq81"\n}'
    file.write_text(damaged)
    server = start()
    assert "line 3" in get(server)["notes"][0]
    assert "line 3" in server.fails("update_server_settings", settings={"cf_computer_timeout": 9})
    assert "line 3" in server.log
    assert file.read_text() == damaged


def test_servers_that_share_the_file_lose_no_update_and_know_when_they_are_behind(start, file):
    servers = [start(), start()]
    wanted = {"cf_computer_timeout": 7, "cf_computer_workspace": "w", "default_cloud_model": "m"}
    wanted |= {"ollama_url": MINE, "cf_computer_base_url": MINE, "anthropic_base_url": MINE}
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda s, key: update(s, **{key: wanted[key]}), servers * 3, wanted))
    assert json.loads(file.read_text()) == wanted
    update(servers[1], default_cloud_model="m")
    update(servers[0], cf_computer_timeout=8)
    assert get(servers[1])["restart_required"] == ["cf_computer_timeout"]


def test_a_settings_file_in_the_workspace_is_never_loaded(site):
    planted = site.write("store/server_settings.json", '{"cf_computer_timeout": 1}')
    server = site.stdio()
    shown = get(server)
    assert shown["settings"]["cf_computer_timeout"] == 30
    assert f"move it to {shown['settings_file']}" in server.log
    (site.out / "into").symlink_to(planted)
    (site.ws / "through").symlink_to(site.out)
    for path in (planted, site.out / "into", site.ws / "through/saved.json"):
        done = site.cli("tools", OLLAMADEV_SETTINGS_FILE=path)
        assert (done.returncode, "OLLAMADEV_SETTINGS_FILE" in done.stderr) == (2, True)
