"""JaCoCo's XML, which Kover writes too."""

from collections.abc import Mapping
from typing import Any
from xml.etree.ElementTree import Element

from handyman.errors import ToolError
from handyman.features.test_reports import xml_reader

_FILES_SHOWN = 10


def summary(reports: Mapping[str, bytes]) -> dict[str, Any]:
    """Of the first report among these. Two may cover the same code, so they are never added up."""
    for name, source in reports.items():
        root = xml_reader.parse(name, source)
        if root.tag == "report":
            if counters := _counters(name, root):
                return {"report": name, "counters": counters, "least_covered": _least_covered(name, root)}
            raise ToolError(f"{name} has no counters: the report task found no classes to measure.")
    raise ToolError(f"There is no JaCoCo XML, whose root is <report>: {next(iter(reports))} has another.")


def _counters(name: str, element: Element) -> dict[str, dict[str, Any]]:
    """Only its own: each package, class and file repeats its share of them."""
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
