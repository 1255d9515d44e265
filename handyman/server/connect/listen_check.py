"""Checks that a server could start with an address and a certificate. Nothing is bound or looked up."""

import ipaddress
import os
import re
import ssl
from pathlib import Path

from handyman.errors import ConfigError


class _LockedKeyError(Exception):
    """The key has a passphrase, which the server asks for on its terminal."""


def check_endpoint(host: str, certfile: Path | None, keyfile: Path | None) -> None:
    """Raise ConfigError for a host or certificate that the server could not use."""
    try:
        ipaddress.ip_address(host)
    except ValueError:
        if not re.fullmatch(r"[\w.-]+", host):
            raise ConfigError(
                f"MCP_HOST (--host): {host!r} is not valid; expected an address or a name alone, such as "
                "127.0.0.1. The port goes in MCP_PORT (--port)."
            ) from None
    if certfile:
        _check_certificate(certfile, keyfile)
    elif keyfile:
        raise ConfigError("--ssl-keyfile needs --ssl-certfile.")


def _check_certificate(certfile: Path, keyfile: Path | None) -> None:
    def passphrase() -> str:
        raise _LockedKeyError

    for flag, path in (("--ssl-certfile", certfile), ("--ssl-keyfile", keyfile)):
        if path and not os.path.isfile(path):
            raise ConfigError(f"{flag}: {path} is not a file.")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certfile, keyfile, passphrase)
    except (_LockedKeyError, PermissionError):
        # The server may well get further: it can ask, and may run as another user.
        pass
    except OSError:
        raise ConfigError(
            f"--ssl-certfile, --ssl-keyfile: {certfile} must be a PEM certificate, and "
            f"{keyfile or 'without --ssl-keyfile it'} must hold that certificate's key."
        ) from None
