"""Tells whether a host is this machine's loopback interface."""

from functools import lru_cache
from ipaddress import ip_address


@lru_cache
def is_loopback(host: str) -> bool:
    """True for `localhost` and for a loopback address in its standard form, IPv4-mapped included.

    The server's checks of Host and Origin rest on this, so it accepts no other spelling.
    """
    try:
        address = ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback
