"""`handyman`, with no subcommand."""

import argparse
from functools import partial
from pathlib import Path

from handyman.cli.running import exit_soon, run_and_close
from handyman.registry.registry import Registry
from handyman.server.stdio import serve_stdio
from handyman.services import Services


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--stdio", action="store_true", help="serve on standard input and output")
    add("--host", dest="MCP_HOST", metavar="HOST", help="the address to bind (127.0.0.1)")
    add("--port", dest="MCP_PORT", metavar="PORT", help="the port (8000)")
    preset = partial(parser.add_mutually_exclusive_group().add_argument, dest="preset", action="store_const")
    preset("--test", const={"MCP_PORT": "9000"}, help="use port 9000")
    preset(
        "--ollamadev",
        const={"MCP_PORT": "5000", "MCP_TOOLS": "ollamadev"},
        help="use port 5000 and the ollamadev profile",
    )
    add("--ssl-certfile", type=Path, metavar="FILE", help="serve HTTPS with this certificate")
    add("--ssl-keyfile", type=Path, metavar="FILE", help="the certificate's private key")


def run(options: argparse.Namespace, services: Services) -> int:
    services.use(Registry)
    if options.stdio:
        run_and_close(serve_stdio(services), services)
    else:
        # FastAPI is slow to import, and an IDE waits for each start of a stdio server.
        from handyman.server.serving import serve_http

        serve_http(services, options.ssl_certfile, options.ssl_keyfile)
    exit_soon()
    return 0
