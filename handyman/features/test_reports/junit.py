"""Reads JUnit XML, as Gradle, Android's test runner, Maven and pytest write it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

import regex

from handyman.errors import ToolError
from handyman.features.test_reports import xml_reader
from handyman.features.test_reports.counts import Counts
from handyman.text.wording import shorten

ROOTS = ("testsuite", "testsuites")

_DETAILED = 100
# A Kotlin test's name may have brackets of its own.
_FRAME = regex.compile(r"\s*+at (.*?)\(([^():]++:\d++)\)")
_THROWN = regex.compile(r"(?:[\w$]++\.)++[A-Z][\w$]*+(?=:|$)")


@dataclass(frozen=True)
class FailedTest:
    class_name: str
    method: str
    type: str
    message: str
    place: str
    """This is where the stack trace passes through the test's own class, such as `File.kt:12`."""

    def as_json(self) -> dict[str, str]:
        details = {"class": self.class_name, "method": self.method, "type": self.type}
        return details | {"message": self.message} | ({"at": self.place} if self.place else {})


@dataclass
class Results:
    counts: Counts = field(default_factory=Counts)
    failed: list[FailedTest] = field(default_factory=list)
    """Only the first hundred failed tests are kept."""

    def as_json(self) -> dict[str, object]:
        details: list[object] = [test.as_json() for test in self.failed]
        if details and self.counts.failed > len(details):
            details.append(f"[... {self.counts.failed - len(details)} more ...]")
        return {
            "totals": self.counts.as_json("failures"),
            **({"failure_details": details} if details else {}),
        }

    def add(self, name: str, suite: Element) -> None:
        inner = [child for child in suite if child.tag in ROOTS]
        listed = sum((self._case(case, suite) for case in suite.findall("testcase")), Counts())
        self.counts += listed if inner else _with_unlisted(name, suite, listed)
        for child in inner:
            self.add(name, child)

    def _case(self, case: Element, suite: Element) -> Counts:
        for tag, counts in (("failure", Counts(failures=1)), ("error", Counts(errors=1))):
            if (fault := case.find(tag)) is not None:
                if len(self.failed) < _DETAILED:
                    self.failed.append(_failed_test(case, suite, fault))
                return counts
        skipped = case.find("skipped") is not None or case.get("status") in ("notrun", "skipped", "disabled")
        return Counts(skipped=1) if skipped else Counts(passed=1)


def read(reports: Mapping[str, bytes | str]) -> Results:
    """Add up the JUnit reports among these files, and ignore any other XML."""
    results, other = Results(), []
    for name, source in reports.items():
        root = xml_reader.parse(name, source)
        if root.tag in ROOTS:
            results.add(name, root)
        else:
            other.append(f"{name} has the root <{shorten(root.tag)}>")
    if len(other) == len(reports):
        raise ToolError(f"There is no JUnit XML, whose root is <testsuite> or <testsuites>: {other[0]}.")
    return results


def _with_unlisted(name: str, suite: Element, listed: Counts) -> Counts:
    """Return the listed counts, raised by any tests or failures that only the suite's attributes state."""
    total, failures, errors, skipped = (
        xml_reader.number(name, suite, key) for key in ("tests", "failures", "errors", "skipped")
    )
    if total <= listed.total and (listed.failed or not failures + errors):
        return listed
    rest = max(failures, listed.failures), max(errors, listed.errors), max(skipped, listed.skipped)
    return Counts(max(0, max(total, listed.total) - sum(rest)), *rest)


def _failed_test(case: Element, suite: Element, fault: Element) -> FailedTest:
    class_name = shorten(case.get("classname") or suite.get("name", ""), 200)
    trace = [line[:1000] for line in (fault.text or "").strip().splitlines()[:500]]
    # Android's runner gives nothing but the stack trace.
    message = shorten(fault.get("message") or "".join(trace[:1]), 500)
    thrown = _THROWN.match(message)
    kind = shorten(fault.get("type") or (thrown[0] if thrown else fault.tag), 200)
    frames = filter(None, map(_FRAME.match, trace))
    own = (f"/{class_name}.", f"/{class_name}$")
    place = next((frame[2] for frame in frames if any(start in f"/{frame[1]}" for start in own)), "")
    return FailedTest(class_name, shorten(case.get("name", ""), 200), kind, message, place)
