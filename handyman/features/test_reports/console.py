"""Finds what matters in a build's log. Lines are cut short first, and no pattern backtracks far."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, unquote

import regex

from handyman.advice import advice
from handyman.features.test_reports.counts import Counts
from handyman.text.lines import to_lf
from handyman.text.terminal import as_displayed
from handyman.text.wording import shorten

_LINE_CHARS = 400
_UNRESOLVED_SHOWN = 50

# kotlinc and AAPT start an error with a prefix, while javac and Android Lint put it after the line number.
_COMPILER = regex.compile(r"^(?:e|ERROR|error):|:\d++: ?(?:AAPT: )?[Ee]rror:")
_MANIFEST = regex.compile(r"\.xml(?::[\d:-]++)? Error:$")
_COMPILER_DETAIL = ("symbol:", "required:", "found:", "reason:")
_FINDING = regex.compile(r"\.kts?:\d++:\d")
_TEST = regex.compile(r"(?!> )(.+?) (PASSED|FAILED|SKIPPED)(?:$|:| at | \()")
_GRADLE_COUNTS = regex.compile(r"(\d{1,9}) tests? completed\b")
_PYTEST_COUNTS = regex.compile(r"=*+ ?(?:\d{1,9} [a-z ]++(?:, )?)++(?<= in )\d++\.\d++s")
_COUNT = regex.compile(r"\b(\d{1,9}) (passed|xpassed|failed|xfailed|skipped|error)")
_COUNTED_AS = {"failed": "failures", "error": "errors", "xpassed": "passed", "xfailed": "skipped"}
_NOISE = regex.compile(
    r"> Task \S++(?! FAILED)|> Run (?:with|gradle)|> Get more help"
    r"|\* (?:Try:|Where:|What went wrong:|Get more help)|FAILURE: Build|\d++ actionable task|\[Incubating\]"
    r"|To honour the JVM|Daemon will be stopped|Deprecated Gradle features|You can use '--warning-mode"
    r"|(?:> )?For more on |Consider enabling configuration cache|w: |\^$|at (?:org\.gradle|java\.base)"
)


def lines_of(log: str, root: str = "") -> list[str]:
    """Return the log's non-blank lines, stripped, with paths made relative to the workspace `root`."""
    lines = (line[:2000].strip() for line in log.split("\n"))
    return [shorten(relative(line, root), _LINE_CHARS) for line in lines if line]


def relative(line: str, root: str) -> str:
    if root and "file://" in line:
        before, found, after = line.partition(f"file://{quote(root)}/")
        path, space, rest = after.partition(" ")
        line = (before + unquote(path) + space + rest if found else line).replace(f"file://{root}/", "")
    return line.replace(f"{root}/", "") if root else line


def compiler_errors(lines: list[str]) -> list[str]:
    found: list[str] = []
    last = -len(lines)
    for index, line in enumerate(lines):
        if _COMPILER.search(line):
            found.append(line)
            last = index
        elif _MANIFEST.search(line):
            # The manifest merger gives the cause on the next line.
            found.append(" ".join(lines[index : index + 2]))
        # javac names the symbol below the source line and its caret.
        elif found and index - last <= 5 and line.startswith(_COMPILER_DETAIL):
            found[-1] += f"; {' '.join(line.split())}"
    # Gradle repeats the errors in its own account of the failure.
    return list(dict.fromkeys(found))


def findings(lines: list[str]) -> list[str]:
    """Return the lines in which ktlint or detekt reports a finding."""
    return [line for line in lines if _FINDING.search(line)]


def failed_tests(lines: list[str]) -> list[str]:
    """Return a line for each failed test, joined with its cause, which Gradle puts on the next line."""
    found = []
    for index, ending in _test_lines(lines):
        if ending == "FAILED":
            line, cause = lines[index], "".join(lines[index + 1 : index + 2])
            explained = line.endswith(ending) and regex.match(r"[\w$]++(?:\.[\w$]++)++(?::| at |$)", cause)
            found.append(f"{line}: {cause}" if explained else line)
    return found + [line for line in lines if line.startswith(("FAILED ", "ERROR ")) and ".py" in line]


def what_went_wrong(lines: list[str]) -> list[str]:
    """Return Gradle's own account of a failure, and the place in a build script that it blames."""
    found, room = [], 0
    for line in lines:
        if line.startswith(("* ", "BUILD ")):
            room = 6 if line in ("* Where:", "* What went wrong:") else 0
        elif room:
            room = 0 if "see the compiler output" in line else room - 1
            found.append(line)
    return list(dict.fromkeys(found))


def is_noise(line: str) -> bool:
    return _NOISE.match(line) is not None


def is_about_tests(line: str) -> bool:
    return bool(_GRADLE_COUNTS.match(line) or (" > " in line and _TEST.match(line)))


def stated_counts(lines: list[str]) -> Counts | None:
    """Return the sum of Gradle's summaries, of which each task has one, or else pytest's last summary."""
    stated = []
    for line in lines:
        if total := _GRADLE_COUNTS.match(line):
            rest = _counts_in(line)
            stated.append(rest + Counts(passed=max(0, int(total[1]) - rest.total)))
    return sum(stated, Counts()) if stated else pytest_counts(lines)


def pytest_counts(lines: list[str]) -> Counts | None:
    return next((_counts_in(line) for line in reversed(lines) if _PYTEST_COUNTS.match(line)), None)


def summary(log: str) -> dict[str, Any]:
    """Summarise a log's counts and unresolved problems. A count that the log does not give is None."""
    # A log that was copied from a web page has no-break spaces.
    lines = lines_of(as_displayed(to_lf(log)).replace("\xa0", " "))
    endings = [ending for _, ending in _test_lines(lines)]
    listed = Counts(endings.count("PASSED"), endings.count("FAILED"), 0, endings.count("SKIPPED"))
    counts = stated_counts(lines)
    # Unless passes are logged too, the lines of single tests tell nothing of the total.
    if listed.passed and (counts is None or listed.total > counts.total):
        counts = listed
    builds = [line for line in lines if line.startswith(("BUILD SUCCESSFUL", "BUILD FAILED"))]
    # Kotlin logs errors that it then recovers from, such as a daemon that does not start.
    recovered = builds and all(line.startswith("BUILD SUCCESSFUL") for line in builds)
    faults = ([] if recovered else compiler_errors(lines)) + failed_tests(lines)
    unresolved = faults or what_went_wrong(lines)
    if len(unresolved) > _UNRESOLVED_SHOWN:
        unresolved[_UNRESOLVED_SHOWN:] = [f"[... {len(unresolved) - _UNRESOLVED_SHOWN} more ...]"]
    unknown = {"total": None, "passed": None, "skipped": None}
    no_total = advice("gives no total; parse_test_results_xml reads the reports", "gives no total")
    told = str(counts) if counts else f"The log{no_total}"
    return {
        **(counts.as_json() if counts else unknown | ({"failed": listed.failed} if listed.failed else {})),
        "unresolved": unresolved,
        "summary": ". ".join([*builds[-1:], told]) + ".",
    }


def _test_lines(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Yield the index and outcome of each line on which Gradle reports one test."""
    for index, line in enumerate(lines):
        if " > " in line and (match := _TEST.match(line)):
            yield index, match[2]


def _counts_in(line: str) -> Counts:
    found = (Counts(**{_COUNTED_AS.get(word, word): int(n)}) for n, word in _COUNT.findall(line))
    return sum(found, Counts())
