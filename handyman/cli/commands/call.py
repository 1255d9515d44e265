"""The command `handyman call TOOL [JSON]`. It exits with 1 if the tool fails, or 2 if it cannot be called."""

import argparse
import json
import os
import sys

from handyman.cli.running import run_and_close
from handyman.errors import HandymanError
from handyman.registry.registry import Registry
from handyman.registry.results import result_text
from handyman.runtime import jsonrpc
from handyman.services import Services
from handyman.text.encoding import decode, printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tool")
    parser.add_argument(
        "arguments", nargs="?", default="{}", help="a JSON object, or - to read it from stdin"
    )
    parser.add_argument("--json", action="store_true", help="print the whole MCP result")


def run(options: argparse.Namespace, services: Services) -> int:
    raw = sys.stdin.buffer.read() if options.arguments == "-" else os.fsencode(options.arguments)
    text, encoding = decode(raw)
    # PowerShell pipes UTF-16. Any other encoding is refused, since a wrong guess would end up in a file.
    arguments = jsonrpc.parse(printable(text).encode() if encoding.wide else raw)
    if not isinstance(arguments, dict):
        raise HandymanError('The arguments must be a JSON object, such as {"path": "README.md"}.')
    result = run_and_close(services.use(Registry).call(options.tool, arguments), services)
    print(json.dumps(result, ensure_ascii=False) if options.json else result_text(result))
    return 1 if result.get("isError") else 0
