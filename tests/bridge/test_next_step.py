"""The calls that `handyman chat` makes by itself, because the request leaves no doubt of them."""

import re

import pytest

from handyman.text import intents
from tests.bridge.helpers import call
from tests.harness import free_port

FILES = {
    "rates.py": "NIGHT_EXTRA = 3\nPORT = 7410\n",
    "fare.py": "from rates import NIGHT_EXTRA\n",
    "docs/api.md": "See rates.py for port 7410, and not 74100.\n",
}


@pytest.mark.parametrize(
    ("prompt", "old", "new"),
    [
        ("Rename the constant NIGHT_EXTRA to SURCHARGE.", "NIGHT_EXTRA", "SURCHARGE"),
        ("Move the API from port 7410 to 7520 across the project.", "7410", "7520"),
        ("Change 7410 to 7520 in rates.py and docs/api.md.", "7410", "7520"),
        ("Change 7410 to 7520.", "", ""),
        ("Change 7410 to 7520 everywhere in docs.", "", ""),
        ("Change 7410 to 7520 in fare.py and rates.py.", "", ""),
        ("Change 7410 to 7520 everywhere but in the docs.", "", ""),
        ("Add 7410 to 7520 in every file.", "", ""),
        ("Rename NIGHT_EXTRA to SURCHARGE in fare.py only.", "", ""),
        ("Rename rates.py to prices.py everywhere.", "", ""),
        ("How do I rename NIGHT_EXTRA to SURCHARGE?", "", ""),
    ],
)
def test_a_change_is_made_in_all_files_only_if_it_is_meant_so(site, model, chat, prompt, old, new):
    for path, text in FILES.items():
        site.write(path, text)
    model.plays(*["No."] * 4)
    assert chat(prompt).returncode == 0
    for path, text in FILES.items():
        assert site.read(path).decode() == (re.sub(rf"\b{old}\b", new, text) if old else text)


def test_a_new_server_is_asked_for_the_address_in_the_request(site, model, chat):
    site.write("weight", "It is 4711.")
    port = free_port()
    start = call("run_command", command=f"python3 -m http.server -b 127.0.0.1 {port} >/dev/null 2>&1")
    model.plays(start, call("run_command", command=f"curl -fsS localhost:{port}"), "Done.")
    prompt = f"Start the server and fetch http://localhost:{port}/weight."
    assert chat("--yes", prompt, MCP_SANDBOX_NETWORK="on").returncode == 0
    assert "It is 4711." in model.said("tool")[-1]


@pytest.mark.parametrize(
    ("prompt", "is_undo"),
    [
        ("Take that back.", True),
        ("Can I have poster.txt back?", True),
        ("Please reverse your last change.", True),
        ("Restore it to how it was.", True),
        ("Reverse the list.", False),
        ("Restore it from the backup.", False),
        ("Put the port back to 80.", False),
    ],
)
def test_a_wish_to_undo_is_told_from_other_orders(prompt, is_undo):
    assert intents.asks_for_undo(prompt) == is_undo
