"""`handyman call TOOL [JSON]`. It exits with 1 when the tool fails, and with 2 when it is not called."""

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
    # PowerShell writes UTF-16. Other bytes that are not UTF-8 are refused, since a guess would be written.
    arguments = jsonrpc.parse(printable(text).encode() if encoding.wide else raw)
    if not isinstance(arguments, dict):
        raise HandymanError('The arguments must be a JSON object, such as {"path": "README.md"}.')
    result = run_and_close(services.use(Registry).call(options.tool, arguments), services)
    print(json.dumps(result, ensure_ascii=False) if options.json else result_text(result))
    return 1 if result.get("isError") else 0
