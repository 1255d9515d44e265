"""Declares a dependency in a module's build script, and in the catalog. This runs in a worker process."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from handyman.errors import ToolError
from handyman.features.gradle import version_catalog
from handyman.features.gradle.build_script import Script
from handyman.features.gradle.dependency import Dependency
from handyman.text.lines import indentation, to_lf
from handyman.workspace.edits.operations import Span, splice

_INDENT = "    "


def declare(
    wanted: Dependency, texts: dict[str, str], build_file: str, catalog_file: str | None
) -> tuple[dict[str, str], str]:
    """Return the new text of each file, and a remark for the model."""
    script = Script(to_lf(texts[build_file]), kotlin=build_file.endswith(".kts"))
    if script.code.count("{") != script.code.count("}"):
        raise ToolError(f"The braces in {build_file} do not match, so its dependencies block is unclear.")
    edited, remark = {}, ""
    if catalog_file:
        listed = to_lf(texts[catalog_file])
        known = _as_declared(script, wanted, version_catalog.aliases(catalog_file, listed, wanted.module))
        edited[catalog_file], remark = version_catalog.with_library(catalog_file, listed, known)
        if known != wanted:
            remark = f"It was there already, as {known.accessor(kotlin=script.kotlin)}. {remark}".rstrip()
        wanted = known
    declaring = partial(_with_dependency, wanted=wanted, from_catalog=bool(catalog_file))
    edited[build_file] = declaring(script)
    # A second pass finds the new line, unless it is not where Gradle would read it as code.
    if declaring(Script(edited[build_file], kotlin=script.kotlin)) != edited[build_file]:
        raise ToolError(f"{build_file} has a string, comment or brace that is not closed. Fix it first.")
    for path, text in edited.items():
        # Splicing gives the lines their own endings back.
        edited[path] = splice(texts[path], [Span(0, len(to_lf(texts[path])), text)])
    return edited, remark


def _as_declared(script: Script, wanted: Dependency, aliases: list[str]) -> Dependency:
    """Return `wanted` under the alias by which the script already uses its library, if there is one.

    A second declaration would not do, because Gradle takes the higher of two versions.
    """
    if not _has_alias(script, wanted):
        for alias in aliases:
            with suppress(ToolError):
                if _has_alias(script, known := replace(wanted, alias=alias)):
                    return known
    return wanted


def _has_alias(script: Script, wanted: Dependency) -> bool:
    accessor = re.escape(wanted.accessor(kotlin=script.kotlin))
    return any(_uses(script, wanted, rf"{accessor}(?![\w.])"))


def _with_dependency(script: Script, wanted: Dependency, *, from_catalog: bool) -> str:
    """Return the script's text with the dependency added, or updated if it is there."""
    text = script.text
    quote = '"' if script.kotlin else "'"
    literal = f"{wanted.module}:{wanted.version}"
    accessor = wanted.accessor(kotlin=script.kotlin)
    notation = accessor if from_catalog else f"{quote}{literal}{quote}"
    if from_catalog and _has_alias(script, wanted):
        return text
    written_out = rf"""(?P<quote>["']){re.escape(wanted.module)}(?::[^"'\n:@]*+)?(?P=quote)"""
    if use := next(_uses(script, wanted, written_out), None):
        start, end = use.span("notation")
        notation = accessor if from_catalog else use["quote"] + literal + use["quote"]
        return text[:start] + notation + text[end:]
    if wanted.name.rpartition("-")[2] == "bom":
        # As a plain dependency, a bill of materials gives no library its version.
        notation = f"platform({notation})"
    line = f"{wanted.configuration}({notation})" if script.kotlin else f"{wanted.configuration} {notation}"
    if blocks := script.blocks("dependencies"):
        return _inserted(script, blocks[0], line)
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    return f"{text}{gap}dependencies {{\n{_INDENT}{line}\n}}\n"


def _uses(script: Script, wanted: Dependency, notation: str) -> Iterator[re.Match[str]]:
    """Yield each declaration in `wanted`'s configuration whose library matches the regex `notation`."""
    pattern = re.compile(
        rf"(?<![\w.]){wanted.configuration}[\s(]++(?:platform\(\s*+)?(?P<notation>{notation})"
    )
    for block in script.blocks("dependencies"):
        depth, at = 0, block.start
        for use in pattern.finditer(script.uncommented, block.start, block.stop):
            depth += script.code.count("{", at, use.start()) - script.code.count("}", at, use.start())
            at = use.start()
            # A match inside a string, or in a block such as `constraints`, declares nothing.
            if not depth and script.code[at] == script.text[at]:
                yield use


def _inserted(script: Script, block: slice, line: str) -> str:
    text = script.text
    inside = script.code[block].split("\n")[1:]
    indent = next((indentation(row) for row in inside if row.strip() and indentation(row)), _INDENT)
    last_line = text.rfind("\n", 0, block.stop) + 1
    if last_line > block.start and not text[last_line : block.stop].strip():
        return f"{text[:last_line]}{indent}{line}\n{text[last_line:]}"
    return f"{text[: block.stop].rstrip(' ')}\n{indent}{line}\n{text[block.stop :]}"
