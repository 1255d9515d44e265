"""Gathers what a finished run's log and reports say. It runs in a worker process."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from handyman.errors import ToolError
from handyman.features.test_reports import console, junit, xml_reader
from handyman.sandbox.output import Output
from handyman.text.wording import shorten

_TAIL_LINES = 15


@dataclass
class Evidence:
    tests: junit.Results = field(default_factory=junit.Results)
    problems: list[str] = field(default_factory=list)
    """These are the compiler's errors or the linter's findings."""
    logged_failures: list[str] = field(default_factory=list)
    account: list[str] = field(default_factory=list)
    tail: list[str] = field(default_factory=list)
    lint_issues: dict[str, int] = field(default_factory=dict)
    unreadable: list[str] = field(default_factory=list)
    signs: set[str] = field(default_factory=set)


def gather(
    outputs: tuple[Output, Output], reports: Mapping[str, bytes], root: str, signs: list[str], linter: bool
) -> Evidence:
    """Read the log and the reports, and note which of the phrases in `signs` the log contains."""
    texts = [output.text() for output in outputs]
    streams = [console.lines_of(text, root) for text in texts]
    lines = streams[0] + streams[1]
    evidence = Evidence(problems=console.findings(lines) if linter else console.compiler_errors(lines))
    evidence.signs = {sign for sign in signs if any(sign in text for text in texts)}
    for name, source in reports.items():
        try:
            _add_report(evidence, name, xml_reader.parse(name, source), root)
        except ToolError:
            evidence.unreadable.append(name)
    if not evidence.tests.failed:
        evidence.logged_failures = console.failed_tests(lines)
    shown = {problem.partition("; ")[0] for problem in evidence.problems} | set(evidence.problems)

    def is_news(line: str) -> bool:
        repeats = line in shown or (evidence.tests.counts.total and console.is_about_tests(line))
        return not (repeats or console.is_noise(line))

    evidence.account = list(filter(is_news, console.what_went_wrong(lines)))
    shown.update(evidence.account)
    ends = [line for stream in streams for line in list(filter(is_news, stream))[-_TAIL_LINES:]]
    # The last task shows how far a build got before it was cut short.
    last_task = [line for line in streams[0][-1:] if line.startswith("> Task ")]
    evidence.tail = list(dict.fromkeys(ends + last_task))
    return evidence


def _add_report(evidence: Evidence, name: str, report: Element, root: str) -> None:
    if report.tag in junit.ROOTS:
        evidence.tests.add(name, report)
    elif report.tag == "issues":
        issues = report.findall("issue")
        evidence.lint_issues[name] = len(issues)
        # The log has only the first of Android Lint's errors.
        serious = [_lint_line(issue, root) for issue in issues if issue.get("severity") in ("Error", "Fatal")]
        evidence.problems = list(dict.fromkeys(evidence.problems + serious))


def _lint_line(issue: Element, root: str) -> str:
    location = next(issue.iter("location"), issue)
    place = ":".join(filter(None, (location.get("file"), location.get("line"))))
    line = f"{console.relative(place, root)}: Error: {issue.get('message', '')} [{issue.get('id', '')}]"
    return shorten(" ".join(line.split()), 400)
