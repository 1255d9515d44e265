"""`handyman devins list|run FILE`. It exits with 1 when a call fails, and with 2 when none is made."""

import argparse
import json
import sys
from pathlib import Path

from handyman.cli.devins.devin_file import Call, ScriptError, parse_script
from handyman.cli.devins.instructions import instruction
from handyman.cli.devins.tool_names import resolve
from handyman.cli.running import run_and_close
from handyman.errors import HandymanError
from handyman.registry.registry import Registry
from handyman.services import Services
from handyman.settings.envfile import read_config_text
from handyman.text.encoding import printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["list", "run"])
    parser.add_argument("file", nargs="?", type=Path, help="the .devin file to run")
    parser.add_argument("--fail-fast", action="store_true", help="stop after the first call that fails")


def run(options: argparse.Namespace, services: Services) -> int:
    if (options.action == "run") != (options.file is not None):
        raise HandymanError("Use `handyman devins list` or `handyman devins run FILE`.")
    registry = services.use(Registry)
    if options.action == "list":
        run_and_close(registry.ready(patient=True), services)
        print(printable("\n".join(map(instruction, registry.view("all").listing))))
        return 0
    try:
        calls = parse_script(read_config_text(options.file))
        if not calls:
            raise HandymanError(f"{options.file} holds no call. A call is a line /name, then a JSON object.")
        return run_and_close(_execute(calls, registry, fail_fast=options.fail_fast), services)
    except ScriptError as error:
        raise HandymanError(f"{options.file}, {error} Nothing was run.") from None


async def _execute(calls: list[Call], registry: Registry, *, fail_fast: bool) -> int:
    if any(call.name not in registry.view().callable for call in calls):
        await registry.ready(patient=True)
    names = [resolve(call, registry.catalogue) for call in calls]
    status = 0
    for call, name in zip(calls, names, strict=True):
        result = await registry.call(name, call.arguments)
        content = printable(json.dumps(result["content"], ensure_ascii=False))
        print(f"Execute {call.name} tool's result\n{content}", flush=True)
        if result.get("isError"):
            print(f"handyman: /{call.name} on line {call.line} failed.", file=sys.stderr)
            status = 1
            if fail_fast:
                break
    return status
