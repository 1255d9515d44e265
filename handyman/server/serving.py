"""Runs the application in uvicorn, and tells the operator where it is."""

import errno
import signal
import socket
from pathlib import Path

import uvicorn

from handyman import __version__
from handyman.errors import ConfigError, explain
from handyman.registry.registry import Registry
from handyman.sandbox.runner import Sandbox
from handyman.server.access import access_token
from handyman.server.app import create_app
from handyman.server.connect.listen_check import check_endpoint
from handyman.services import Services


def serve_http(services: Services, certfile: Path | None, keyfile: Path | None) -> None:
    check_endpoint(services.settings.host, certfile, keyfile)
    config = uvicorn.Config(
        create_app(services),
        lifespan="on",
        ssl_certfile=certfile,
        ssl_keyfile=keyfile,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws="none",
        # A model thinks for longer than uvicorn's five seconds between two calls on one connection.
        timeout_keep_alive=300,
        timeout_graceful_shutdown=5,
    )
    try:
        config.load()
    except OSError as error:
        raise ConfigError(f"--ssl-certfile, --ssl-keyfile: cannot load them: {explain(error)}.") from None
    # uvicorn raises a signal again once it has shut down, which would make a clean stop look like a crash.
    server = uvicorn.Server(config)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    with _listen(services.settings.host, services.settings.port) as listener:
        print(_banner(services, listener, secure=certfile is not None), flush=True)
        server.run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise ConfigError(
                f"Port {port} is in use. Stop that program, or choose another with --port."
            ) from None
        raise ConfigError(f"MCP_HOST, MCP_PORT: cannot listen on {host} port {port}: {error}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _banner(services: Services, listener: socket.socket, *, secure: bool) -> str:
    settings = services.settings
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    origin = f"{'https' if secure else 'http'}://{host}:{listener.getsockname()[1]}"
    tools = f"{len(services.use(Registry).view().listed)} listed"
    rows = {
        "URL": f"{origin}/mcp",
        "Dashboard": f"{origin}/ui",
        "Workspace": settings.base_dir,
        "Sandbox": services.use(Sandbox).status(),
        "Tools": f"{tools}, read-only" if settings.read_only else tools,
    }
    if token := access_token(settings):
        rows["Token"] = "from MCP_TOKEN" if settings.token else token
    return "\n".join(
        [f"Handyman {__version__}", *(f"  {name + ':':11}{value}" for name, value in rows.items())]
    )
