"""`handyman tools`."""

import argparse
import json

from handyman.cli.running import run_and_close
from handyman.registry.arguments import signature
from handyman.registry.registry import Registry
from handyman.services import Services


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the list as clients get it")


def run(options: argparse.Namespace, services: Services) -> int:
    registry = services.use(Registry)
    run_and_close(registry.ready(patient=True), services)
    view = registry.view()
    if options.json:
        print(json.dumps({"tools": view.listing}, ensure_ascii=False, indent=2))
        return 0
    for tool in view.listed:
        print(f"{signature(tool)}\n    {tool.description}")
    if unlisted := len(view.callable) - len(view.listed):
        print(f"\n{unlisted} more can be called; `handyman tools --tools all` lists them.")
    return 0
