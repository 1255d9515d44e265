"""`handyman devins list|run FILE`. It exits with 1 when a call fails, and with 2 when none is made."""

import argparse
import json
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from handyman.cli.devin_file import Call, ScriptError, parse_script
from handyman.cli.running import run_and_close
from handyman.errors import HandymanError
from handyman.registry.catalogue import Catalogue
from handyman.registry.registry import Registry
from handyman.services import Services
from handyman.settings.envfile import read_config_text
from handyman.text.clip import compact_json
from handyman.text.encoding import printable

_TAG = re.compile(r"<(?=/?(?:tool|devin)\b)", re.IGNORECASE)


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
        print(printable("\n".join(map(_instruction, registry.view("all").listing))))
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
    names = [_resolve(call, registry.catalogue) for call in calls]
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


def _resolve(call: Call, catalogue: Catalogue) -> str:
    """Return the tool's full name. A child's tool may go by its bare name, if no other tool has it."""
    view = catalogue.view()
    if call.name in view.callable:
        return call.name
    matches = [name for name, tool in view.callable.items() if tool.entry.get("remote") == call.name]
    if len(matches) > 1:
        raise ScriptError(call.line, f"/{call.name} could be {' or '.join(matches)}. Use the full name.")
    if not matches:
        withheld = (name for name, tool in catalogue.tools.items() if tool.entry.get("remote") == call.name)
        raise ScriptError(call.line, catalogue.why_not(next(withheld, call.name), view))
    return matches[0]


def _instruction(tool: Mapping[str, Any]) -> str:
    """Format an entry of a tool listing, so that its words cannot close an element or start a call."""
    schema = tool["inputSchema"]
    example = compact_json({"properties": schema["properties"], "required": schema.get("required", [])})
    example = _TAG.sub(r"\\u003c", example)
    description = _TAG.sub("&lt;", " ".join(tool["description"].split()))
    return (
        f"<tool>name: {tool['name']}, desc: {description}, example:\n"
        f"<devin>\n/{tool['name']}\n```json\n{example}\n```\n</devin>\n</tool>"
    )
