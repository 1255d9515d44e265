"""Gradle's command lines. Invariant: no argument of a tool can become an option or a second task."""

import re
from dataclasses import dataclass

from handyman.errors import ToolError
from handyman.features.gradle.project import Module, Project
from handyman.features.test_reports.sandbox_programs import plain_filter
from handyman.text.wording import shorten

_UNIT_REPORTS = ("build/test-results",)


@dataclass(frozen=True)
class Task:
    module: Module
    name: str
    options: tuple[str, ...] = ()
    reports: tuple[str, ...] = ()
    """The folders of the module in which the task writes XML reports."""
    tests: bool = False
    needs_device: bool = False

    @property
    def path(self) -> str:
        return f":{self.module.name}:{self.name}" if self.module.name else f":{self.name}"


def unit_tests(project: Project, module: str, test_filter: str) -> Task:
    found = project.module(module)
    name = "testDebugUnitTest" if project.is_android(found) else "test"
    return Task(found, name, _tests_option(test_filter), _UNIT_REPORTS, tests=True)


def build(project: Project, module: str, variant: str) -> Task:
    found, variant = project.module(module), _variant(variant)
    # Only Android has variants.
    plain = variant == "Debug" and not project.is_android(found)
    return Task(found, "assemble" if plain else f"assemble{variant}")


def lint(project: Project, module: str) -> Task:
    return Task(project.module(module), "lint", reports=("build/reports",))


def instrumented_tests(project: Project, module: str, variant: str, test_filter: str) -> Task:
    classes = plain_filter(test_filter).replace(", ", ",")
    # This ends up in a command line of the device's shell.
    if not re.fullmatch(r"[\w.$#,\[\]]*+", classes):
        raise ToolError(
            f"test_filter {shorten(classes)!r} is not a full class name, such as com.example.LoginTest "
            "or com.example.LoginTest#method."
        )
    options = (f"-Pandroid.testInstrumentationRunnerArguments.class={classes}",) if classes else ()
    name, reports = f"connected{_variant(variant)}AndroidTest", ("build/outputs/androidTest-results",)
    return Task(project.module(module), name, options, reports, tests=True, needs_device=True)


def screenshot_tests(project: Project, module: str, mode: str, test_filter: str) -> Task:
    options = _tests_option(test_filter)
    return Task(project.module(module), f"{mode}RoborazziDebug", options, _UNIT_REPORTS, tests=True)


def _tests_option(test_filter: str) -> tuple[str, ...]:
    # Gradle knows only the dot between a class and its method, and not the () of JUnit 5's reports.
    pattern = re.sub(r"^([\w.$*]++)(?:#|::| > )", r"\1.", plain_filter(test_filter).removesuffix("()"))
    return ("--tests", pattern) if pattern else ()


def _variant(given: str) -> str:
    name = given.strip()
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,99}", name):
        raise ToolError(f"{shorten(given)!r} is not a variant's name, such as Debug or FreeRelease.")
    return name.capitalize() if name.isupper() else name[0].upper() + name[1:]
