"""Asks the running code what it offers, as a user or a client would."""

import json
import re
import shutil
import sys
from pathlib import Path

from tests.harness import ROOT, message
from tests.release.recorded import digest

PROBE = Path(__file__).parent / "probe"
# The Gitea tools are listed only when there is a token. Listing them sends it nowhere.
ALL_OFFERED = {"GITEA_TOKEN": "placeholder"}

_SHOW_CONFIG = """
import config, json, os
names = {name: value for name, value in vars(config).items() if name.isupper()}
print(json.dumps(names, default=lambda value: str(value) if isinstance(value, os.PathLike) else vars(value)))
"""


def listing(web, selection):
    query = f"?tools={selection}" if selection else ""
    tools = web.post(message("tools/list"), query=query).json()["result"]["tools"]
    return {tool["name"]: _shape(tool["inputSchema"]) for tool in tools}


def schemas(web):
    # `all` does not list use_tool, since it would have nothing more to reach.
    return listing(web, "all") | listing(web, "lean")


def _shape(schema):
    """Keep only the parts of a schema that decide whether a call is accepted."""
    shape = {key: schema[key] for key in ("type", "enum", "required") if key in schema}
    if "items" in schema:
        shape["items"] = _shape(schema["items"])
    if "properties" in schema:
        shape["properties"] = {name: _shape(part) for name, part in schema["properties"].items()}
    return shape


def subcommands(site):
    return re.findall(r"^  (\w+) ", site.cli("--help").stdout.partition("\ncommands")[2], re.MULTILINE)


def usage(site, subcommand):
    """Read a subcommand's help. A flag that takes a value is given with `=` at its end."""
    done = site.cli(subcommand, "--help", COLUMNS=1000, NO_COLOR=1)
    assert done.returncode == 0, done.stderr
    flags = []
    for forms in re.findall(r"^  (-.*?)(?:  |$)", done.stdout, re.MULTILINE):
        takes_value = " " in forms.split(", ")[-1]
        flags += [form.split()[0] + ("=" if takes_value else "") for form in forms.split(", ")]
    synopsis = done.stdout.splitlines()[0].partition("[-h]")[2]
    return {
        "flags": flags,
        "choices": [word for group in re.findall(r"\{(.*?)\}", synopsis) for word in group.split(",")],
        "required": len(re.sub(r"\[.*?\]", "", synopsis).split()),
        "optional": len(re.findall(r"\[[^-]", synopsis)),
    }


def answer_to(http, origin, route):
    """Return the status of a route such as "GET /health", with its content type or where it redirects."""
    method, path = route.split()
    headers = {"Origin": "http://localhost:8080", "Access-Control-Request-Method": "POST"}
    response = http.request(
        method,
        origin + path,
        json=message("ping") if method == "POST" else None,
        headers=headers if method == "OPTIONS" else None,
    )
    if response.is_redirect:
        return f"redirect to {response.next_request.url.path}"
    return f"{response.status_code} {response.headers.get('content-type', '').partition(';')[0]}".strip()


def settings(site, **variables):
    """Return what a handler sees as `ctx.settings`. Only `variables` are set, and the site's path is SITE."""
    unset = dict.fromkeys(["MCP_BASE_DIR", "MCP_STATE_DIR", "MCP_SANDBOX_NETWORK"])
    given = {name: value.replace("SITE", str(site.root)) for name, value in variables.items()}
    done = site.cli("call", "show_settings", "--toolbox", PROBE, cwd=site.ws, **unset | given)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout.replace(str(site.root), "SITE").replace(digest(site.ws)[:12], "DIGEST"))


def copy_entry_files(site):
    """Copy main.py and config.py to a folder of their own, away from the developer's `.env`."""
    folder = site.root / "checkout"
    folder.mkdir()
    for name in ("main.py", "config.py"):
        shutil.copy(ROOT / name, folder)
    return folder


def config_names(site):
    """Return the values in config.py, with its folder as CHECKOUT. Other objects give their attributes."""
    folder = copy_entry_files(site)
    done = site.cli("-c", _SHOW_CONFIG, command=[sys.executable], cwd=folder)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.replace(str(folder), "CHECKOUT"))


def logged_calls(web):
    """Return the calls that the dashboard shows, by id, without the times and the process."""

    def read(route, **query):
        response = web.http.get(f"{web.origin}/ui/api/{route}", params=query, headers={"X-Handyman": "none"})
        assert response.status_code == 200, response.text
        return response.json()

    calls = (read("call", id=row["id"]) for row in read("calls", limit=500)["calls"])
    return {
        call["id"]: {key: call[key] for key in ("tool", "state", "via", "arguments", "result")}
        | {"edits": [edit["id"] for edit in call["edits"]]}
        for call in calls
    }
