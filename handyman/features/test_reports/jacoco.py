"""Reads coverage from JaCoCo's XML format, which Kover writes too."""

from collections.abc import Mapping
from typing import Any
from xml.etree.ElementTree import Element

from handyman.errors import ToolError
from handyman.features.test_reports import xml_reader

_FILES_SHOWN = 10


def summary(reports: Mapping[str, bytes]) -> dict[str, Any]:
    """Summarise the first coverage report. Two reports may cover the same code, so none are added up."""
    for name, source in reports.items():
        root = xml_reader.parse(name, source)
        if root.tag == "report":
            if counters := _counters(name, root):
                return {"report": name, "counters": counters, "least_covered": _least_covered(name, root)}
            raise ToolError(f"{name} has no counters: the report task found no classes to measure.")
    raise ToolError(f"There is no JaCoCo XML, whose root is <report>: {next(iter(reports))} has another.")


def _counters(name: str, element: Element) -> dict[str, dict[str, Any]]:
    """Return the element's own counters, not those of its children, which repeat their share of them."""
    counters = {}
    for counter in element.findall("counter"):
        missed, covered = (xml_reader.number(name, counter, key) for key in ("missed", "covered"))
        share = round(100 * covered / (missed + covered), 2) if missed + covered else None
        counters[counter.get("type", "").strip()] = {
            "missed": missed,
            "covered": covered,
            "coverage_pct": share,
        }
    return counters


def _least_covered(name: str, root: Element) -> list[dict[str, Any]]:
    files = [
        {"file": f"{package.get('name', '')}/{file.get('name', '')}".lstrip("/"), **lines}
        for package in root.iter("package")
        for file in package.findall("sourcefile")
        if (lines := _counters(name, file).get("LINE")) and lines["missed"]
    ]
    files.sort(key=lambda file: (file["coverage_pct"], -file["missed"], file["file"]))
    return files[:_FILES_SHOWN]
