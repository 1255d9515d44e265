"""The addresses under which other devices see this machine. Finding them sends nothing."""

import fcntl
import ipaddress
import socket
import struct
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from handyman.runtime.http.loopback import is_loopback

EVERY_ADDRESS = "0.0.0.0"

_GET_FLAGS, _GET_ADDRESS = 0x8913, 0x8915
_RUNNING = 0x40
# A phone cannot reach the bridges to containers and virtual machines.
_INTERNAL = ("docker", "br-", "veth", "virbr", "lxc", "lxd", "podman", "cni", "vmnet", "vboxnet")
_TUNNELS = ("tun", "tap", "wg", "tailscale", "zt", "ppp")


def is_this_machine(host: str) -> bool:
    """True if a URL with this host leads to whichever device opens it."""
    return is_loopback(host) or host in (EVERY_ADDRESS, "::")


def lan_addresses() -> list[str]:
    """Return this machine's IPv4 addresses, with the one that a phone most likely reaches first."""
    return likeliest(_interfaces(), _default_routes())


def likeliest(interfaces: Mapping[str, str], default_routes: Iterable[str]) -> list[str]:
    """Rank the addresses of `interfaces`. A VPN comes last, although it often holds the default route."""
    routed = set(default_routes)
    names = [
        name
        for name, text in interfaces.items()
        if not (is_loopback(text) or ipaddress.ip_address(text).is_link_local)
        and (name in routed or not name.startswith(_INTERNAL))
    ]
    names.sort(key=lambda name: (name.startswith(_TUNNELS), name not in routed))
    return [interfaces[name] for name in names]


def _interfaces() -> dict[str, str]:
    found = {}
    with suppress(OSError), socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        for _, name in socket.if_nameindex():
            request = struct.pack("256s", name.encode(errors="surrogateescape"))
            # An interface with no address is an error here.
            with suppress(OSError):
                if struct.unpack_from("H", fcntl.ioctl(handle, _GET_FLAGS, request), 16)[0] & _RUNNING:
                    found[name] = socket.inet_ntoa(fcntl.ioctl(handle, _GET_ADDRESS, request)[20:24])
    return found


def _default_routes() -> list[str]:
    try:
        rows = [line.split() for line in Path("/proc/net/route").read_text(errors="replace").splitlines()]
    except OSError:
        return []
    return [row[0] for row in rows if row[1:2] == ["00000000"]]
