"""Which address a phone is given. The interfaces are made up, and nothing is contacted."""

import socket

import pytest

from handyman.registry.registry import Registry
from handyman.server.connect import lan
from handyman.server.connect.recipes import recipes
from handyman.services import Services
from handyman.settings.load import load_settings

MACHINE = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "wg0": "10.8.0.2", "eth0": "10.0.0.5"}
MACHINE |= {"eth1": "169.254.3.4", "wlan0": "192.168.1.20"}


@pytest.mark.parametrize(
    ("routes", "expected"),
    [
        (["wlan0"], ["192.168.1.20", "10.0.0.5", "10.8.0.2"]),
        (["wg0", "wlan0"], ["192.168.1.20", "10.0.0.5", "10.8.0.2"]),
        ([], ["10.0.0.5", "192.168.1.20", "10.8.0.2"]),
    ],
)
def test_the_routed_network_comes_first_a_vpn_last_and_a_container_bridge_never(routes, expected):
    assert lan.likeliest(MACHINE, routes) == expected


def test_the_real_interfaces_are_read_without_sending_or_resolving(monkeypatch):
    for name in ("connect", "connect_ex", "sendto", "sendmsg", "bind"):
        monkeypatch.setattr(socket.socket, name, None)
    for name in ("getaddrinfo", "gethostbyname"):
        monkeypatch.setattr(socket, name, None)
    assert lan._interfaces()["lo"] == "127.0.0.1"
    assert "127.0.0.1" not in lan.lan_addresses()


@pytest.mark.parametrize(
    ("host", "base_url", "addresses", "reached_at", "by_usb"),
    [
        ("0.0.0.0", "http://127.0.0.1:5000", ["192.168.1.20", "10.0.0.5"], "http://192.168.1.20:5000", False),
        ("0.0.0.0", "https://localhost", ["192.168.1.20"], "https://192.168.1.20:443", False),
        ("0.0.0.0", "http://0.0.0.0:5000", ["192.168.1.20"], "http://192.168.1.20:5000", False),
        ("0.0.0.0", "http://10.0.0.5:5000/", ["192.168.1.20"], "http://10.0.0.5:5000", False),
        ("0.0.0.0", "http://127.0.0.1:5000", [], "http://127.0.0.1:5000", True),
        ("127.0.0.1", "http://127.0.0.1:5000", ["192.168.1.20"], "http://127.0.0.1:5000", True),
    ],
)
def test_a_phone_is_given_an_address_that_the_server_listens_on(
    site, monkeypatch, host, base_url, addresses, reached_at, by_usb
):
    monkeypatch.setattr("handyman.server.connect.recipes.lan_addresses", lambda: addresses)
    settings = load_settings(environ=site.environment(MCP_HOST=host))
    found = recipes(settings, Registry(Services(settings)).catalogue, base_url, "t")
    (steps,) = [recipe.steps for recipe in found if recipe.client == "ollamadev"]
    pastes = [step.paste for step in steps if step.paste]
    assert pastes[-2:] == [f"{reached_at}/mcp?tools=ollamadev", "t"]
    assert ("adb reverse tcp:5000 tcp:5000" in pastes) == by_usb
    assert ("For HTTPS" in steps[-1].text) == base_url.startswith("http:")
