"""The options that every subcommand takes. One whose `dest` is in capitals sets that setting."""

import argparse
import logging
from pathlib import Path

from handyman.settings.load import Checkout, load_settings
from handyman.settings.schema import Settings

log = logging.getLogger(__name__)


def add_shared_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--base-dir", dest="MCP_BASE_DIR", metavar="DIR", help="the workspace")
    add("--tools", dest="MCP_TOOLS", metavar="LIST", help="only these profiles, toolsets or tools")
    add("--read-only", dest="MCP_READ_ONLY", action="store_const", const="on", help="only read-only tools")
    add("--toolbox", action="append", type=Path, metavar="DIR", help="add the tools in DIR; may be repeated")
    add("--mcp-config", type=Path, metavar="FILE", help="add the tools of the stdio MCP servers in FILE")
    add("--env-file", type=Path, metavar="FILE", help="read settings from FILE instead of the usual .env")


def settings_from(options: argparse.Namespace, checkout: Checkout | None) -> Settings:
    # A preset such as --test gives way to a flag that sets the same thing.
    flags = dict(getattr(options, "preset", None) or {})
    flags |= {name: value for name, value in vars(options).items() if name.isupper() and value is not None}
    settings = load_settings(
        flags,
        checkout=checkout,
        env_file=options.env_file,
        toolboxes=options.toolbox or (),
        mcp_config=options.mcp_config,
    )
    for warning in settings.warnings:
        log.warning(warning)
    return settings
