"""Pins a release: records what this checkout offers and writes, in `data/<version>/`.

Check out the release's commit, run `uv run python -m tests.release.record`, and commit the new folder. The
tests beside this script then hold all later code to it. If the release has new public names, settings or
kinds of stored data, add them here or in `python_names.py` first. Never edit or re-record the folder of a
version that was published. Version 0.1.0 was recorded at commit 6a61d16.
"""

import gzip
import json
import os
import re
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from handyman import __version__
from tests.harness import ROOT, Site
from tests.release import interface, python_names
from tests.release.recorded import DATA, Places, plant, tree

FOLDER = DATA / __version__
EXAMPLES = ("editing", "shell")
# The routes under /ui/api are private to the dashboard's pages.
ROUTES = (
    "POST /mcp",
    "POST /mcp/",
    "GET /mcp",
    "OPTIONS /mcp",
    "GET /health",
    "GET /",
    "GET /ui",
    "GET /ui/",
)

# Each variable has a value that is not its default. No request is sent to any of the addresses.
SAMPLES = {
    "MCP_BASE_DIR": "SITE/out",
    "WORKSPACE_ROOT": "SITE/out",
    "MCP_CACHE_DIR": "SITE/cache",
    "MCP_STATE_DIR": "SITE/state",
    "OLLAMADEV_SETTINGS_FILE": "SITE/saved.json",
    "MCP_HOST": "localhost",
    "MCP_PORT": "8123",
    "MCP_TOKEN": "placeholder-1",
    "MCP_ALLOWED_ORIGINS": "https://a.invalid, https://b.invalid",
    "MCP_ALLOWED_HOSTS": "a.invalid, b.invalid:81",
    "MCP_TOOLS": "core, show_settings",
    "MCP_READ_ONLY": "on",
    "MCP_MAX_RESULT_CHARS": "30000",
    "MCP_SANDBOX": "off",
    "MCP_SANDBOX_NETWORK": "false",
    "MCP_SANDBOX_GIT": "write",
    "MCP_SANDBOX_NESTING": "1",
    "MCP_SANDBOX_PROCESSES": "64",
    "MCP_SANDBOX_MEMORY_MB": "512",
    "MCP_SANDBOX_READ": "SITE/a,SITE/b",
    "MCP_SANDBOX_ENV": "A,B",
    "MCP_EMBED_MODEL": "owner/model",
    "MCP_FETCH_ALLOW": "c.invalid,d.invalid:82",
    "MCP_SEARXNG_URL": "http://searxng.invalid/",
    "OLLAMA_URL": "http://ollama.invalid:1",
    "OLLAMA_API_KEY": "placeholder-2",
    "OLLAMA_MODEL": "small:1b",
    "OLLAMA_NUM_CTX": "8192",
    "MCP_LLM_API": "openai",
    "MCP_BRIDGE_TIMEOUT": "1.5",
    "MCP_SHELL_ALLOW": "ls,cat",
    "GITEA_URL": "http://gitea.invalid",
    "GITEA_TOKEN": "placeholder-3",
    "GITEA_REPO": "owner/name",
    "ANTHROPIC_API_KEY": "placeholder-4",
    "ANTHROPIC_AUTH_TOKEN": "placeholder-5",
    "ANTHROPIC_BASE_URL": "https://anthropic.invalid",
    "ANTHROPIC_DEFAULT_MODEL": "large",
    "CF_COMPUTER_BASE_URL": "http://worker.invalid",
    "CF_COMPUTER_WORKSPACE": "other",
    "CF_COMPUTER_TIMEOUT": "45",
}
# Any other variable's attribute is its name in lower case, without MCP_.
ATTRIBUTES = {
    "WORKSPACE_ROOT": "base_dir",
    "MCP_STATE_DIR": "state_root",
    "OLLAMADEV_SETTINGS_FILE": "settings_file",
    "ANTHROPIC_DEFAULT_MODEL": "default_cloud_model",
}
SAVED_SETTINGS = {
    "ollama_url": "http://ollama.invalid:1",
    "ollama_api_key": "placeholder-1",
    "anthropic_base_url": "https://anthropic.invalid",
    "anthropic_api_key": "placeholder-2",
    "anthropic_auth_token": "placeholder-3",
    "default_cloud_model": "modèle",
    "cf_computer_base_url": "http://worker.invalid",
    "cf_computer_workspace": "other",
    "cf_computer_timeout": 45,
}

FILES = {
    "menu.txt": ["-rw-r-----", "Caf\xe9 cr\xe8me\r\nprice = 3\r\n"],
    "run.sh": ["-rwxr-xr-x", "#!/bin/sh\necho open\n"],
    "draft.md": ["-rw-r--r--", "# Draft\n"],
    "old": ["drwxr-x---", ""],
    "old/empty": ["drwx------", ""],
    "old/größe.bin": ["-rw-------", "\x00\xff\x01"],
    "old/link": ["lrwxrwxrwx", "größe.bin"],
}
MEMORY_CALLS = [
    ("store_context", {"key": "storage", "content": "We picked SQLite for the cache.\r\nSee parseConfig."}),
    ("store_context", {"key": "büro", "content": "The café in Łódź opens at nine. 🙂"}),
    ("store_context", {"key": "東京", "content": "東京の支店は月曜日に休みます。", "project": "Läden"}),
    ("store_context", {"key": "compiler", "content": "The till needs C++ and v1.2.", "project": "till"}),
    ("store_context", {"key": "scratch", "content": "Größe: a zeppelin, to be cleared."}),
    ("add_project_alias", {"alias_name": "shops", "canonical_name": "Läden"}),
    ("add_project_alias", {"alias_name": "db", "context_key": "storage"}),
    (
        "store_issue",
        {"key": "bug-1", "title": "Crème is misspelt", "description": "The receipts drop accents."},
    ),
    (
        "store_issue",
        {"key": "bug-2", "title": "Slow start", "status": "closed", "fixed_in_commit": "abc1234"},
    ),
    ("store_issue", {"key": "bug-3", "title": "Drawer jams", "status": "not-relevant", "project": "till"}),
    (
        "add_project_change",
        {"key": "accents", "change_type": "bugfix", "summary": "Print UTF-8", "issue_keys": ["bug-1"]},
    ),
    (
        "add_project_change",
        {"key": "drawer", "change_type": "config", "summary": "Drop bug-3", "project": "till"},
    ),
    (
        "add_change_step",
        {
            "change_key": "accents",
            "step": "Switched the encoder",
            "date": "2026-05-13",
            "details": "naïve → UTF-8",
            "files_changed": "print.py",
        },
    ),
    ("store_memory", {"key": "größe", "value": "Maß 42"}),
]
# Each tool is called once, so that its name can stand for its edit.
EDIT_CALLS = [
    ("replace_in_file", {"path": "menu.txt", "old_text": "price = 3", "new_text": "price = 4"}),
    ("write_file", {"path": "new/deep/note.txt", "content": "Hello\n"}),
    ("delete_file", {"path": "run.sh"}),
    ("remove_directory", {"path": "old", "recursive": True}),
    ("move_workspace_file", {"src": "draft.md", "dst": "docs/final.md"}),
    ("clear_context", {"key": "scratch"}),
    ("update_issue_status", {"key": "bug-1", "status": "closed"}),
    ("append_to_file", {"path": "menu.txt", "content": "tea = 2\n"}),
    ("undo_edit", {}),
]


def main():
    if FOLDER.exists():
        sys.exit(f"Version {__version__} is recorded already.")
    FOLDER.mkdir(parents=True)
    os.umask(0o022)
    save_table("python_names.json", python_names.describe_all())
    for record in (record_examples, record_tools, record_commands, record_settings, record_stored_data):
        with new_site() as site:
            record(site)


@contextmanager
def new_site():
    with tempfile.TemporaryDirectory() as root, closing(Site(Path(root).resolve())) as site:
        yield site


def record_examples(_site):
    # With this ending, no formatter or refactoring tool rewrites them.
    for module in EXAMPLES:
        save(f"{module}.py.txt", (ROOT / "tools" / f"{module}.py").read_bytes())
    entries = (tool for tool in _manifest()["tools"] if tool["module"] in EXAMPLES)
    kept = ("module", "inputSchema", "exact")
    save_table("examples.json", {e["name"]: {key: e[key] for key in kept if key in e} for e in entries})


def record_tools(site):
    web, manifest = site.http(**interface.ALL_OFFERED), _manifest()
    save_table("tools.json", interface.schemas(web))
    assert len(interface.schemas(web)) == len(manifest["tools"])
    selections = ["", *manifest["profiles"], *sorted({tool["toolset"] for tool in manifest["tools"]})]
    save_table("selections.json", {name: list(interface.listing(web, name)) for name in selections})
    read_only = site.http("--read-only", **interface.ALL_OFFERED)
    save_table("read_only.json", {"all": list(interface.listing(read_only, "all"))})
    save_table("routes.json", {route: interface.answer_to(web.http, web.origin, route) for route in ROUTES})


def record_commands(site):
    save_table("commands.json", {name: interface.usage(site, name) for name in interface.subcommands(site)})
    save_table("config.json", interface.config_names(site))


def record_settings(site):
    documented = set(re.findall(r"^# ([A-Z_]+)=", (ROOT / ".env.example").read_text(), re.MULTILINE))
    assert documented == SAMPLES.keys(), f"SAMPLES and .env.example differ in {documented ^ SAMPLES.keys()}"
    defaults, changed = interface.settings(site), interface.settings(site, **SAMPLES)
    table = {}
    for variable, sample in SAMPLES.items():
        name = ATTRIBUTES.get(variable, variable.lower().removeprefix("mcp_"))
        assert changed[name] != defaults[name], f"the sample of {variable} changes nothing"
        table[variable] = {"name": name, "default": defaults[name], "sample": sample, "value": changed[name]}
    save_table("settings.json", table)


def record_stored_data(site):
    places = Places(site)
    plant(places.workspace, FILES)
    web = site.http(MCP_BASE_DIR=places.workspace)
    for tool, arguments in MEMORY_CALLS:
        web.ok(tool, **arguments)
    web.fails("read_file", path="missing.txt")
    web.ok("update_server_settings", settings=SAVED_SETTINGS)
    save("export_before_edits.json", _export(site, places))
    trees = {}
    for tool, arguments in EDIT_CALLS:
        trees[f"before {tool}"] = tree(places.workspace)
        web.ok(tool, **arguments)
    save_table("workspace.json", trees | {"last": tree(places.workspace)})
    save("export.json", _export(site, places))
    save("server_settings.json", places.settings.read_bytes())
    assert web.stop() == 0
    for name, path in places.databases.items():
        assert not Path(f"{path}-wal").exists(), f"{name} was not closed"
        _require_anonymous(name, path.read_bytes())
        (FOLDER / f"{name}.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
    save_table("calls.json", interface.logged_calls(site.http(MCP_BASE_DIR=places.workspace)))


def _export(site, places):
    return site.cli("export", MCP_BASE_DIR=places.workspace).stdout.encode()


def _manifest():
    return json.loads((ROOT / "tools.json").read_bytes())


def save_table(name, table):
    """Save a JSON object with one member on each line."""
    lines = (f" {json.dumps({key: value}, ensure_ascii=False)[1:-1]}" for key, value in table.items())
    save(name, ("{\n" + ",\n".join(lines) + "\n}\n").encode())


def save(name, data):
    _require_anonymous(name, data)
    (FOLDER / name).write_bytes(data)


def _require_anonymous(name, data):
    for private in (f"{ROOT}/", f"{tempfile.gettempdir()}/", f"{Path.home()}/"):
        assert private.encode() not in data, f"{name} holds {private}"


if __name__ == "__main__":
    main()
