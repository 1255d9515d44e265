"""Tools that run pytest and shell checks, and that read the results of test runs."""

from handyman.features.gradle.project import Project
from handyman.features.gradle.task_runner import adb_program
from handyman.features.test_reports import json_verdicts, linters, report_files
from handyman.features.test_reports.sandbox_programs import installed
from handyman.runtime.threads import in_thread
from handyman.sandbox.jobs import Jobs, time_limit
from handyman.sandbox.runner import Sandbox
from handyman.services import Context
from handyman.workspace.edits.pasted import without_fence
from handyman.workspace.paths import Workspace

_SECONDS = 300
# The first of each is the documented default; the others are where other kinds of project put them.
_TEST_RESULTS = (
    "app/build/test-results/testDebugUnitTest",
    "app/build/test-results/test",
    "build/test-results/test",
)
_COVERAGE = ("app/build/reports/jacoco", "app/build/reports/coverage", "build/reports/jacoco")


async def run_pytest(
    ctx: Context,
    path: str = "",
    test_filter: str = "",
    timeout_seconds: float | None = None,
    background: bool = False,
) -> object:
    seconds = time_limit(timeout_seconds, _SECONDS, background)
    work = await in_thread(json_verdicts.pytest_work, ctx, path, test_filter, seconds)
    return await ctx.use(Jobs).perform(work, background, ctx.progress)


async def run_shell_command(
    ctx: Context, command: str, timeout_seconds: float | None = None, background: bool = False
) -> object:
    work = json_verdicts.shell_work(ctx, command, time_limit(timeout_seconds, _SECONDS, background))
    return await ctx.use(Jobs).perform(work, background, ctx.progress)


async def parse_test_results(ctx: Context, gradle_output: str) -> object:
    return await report_files.parsed(ctx, "console:summary", gradle_output)


async def parse_test_results_xml(ctx: Context, results_dir: str = "", raw_xml: str = "") -> object:
    if raw_xml.strip():
        return (await report_files.parsed(ctx, "junit:read", {"raw_xml": without_fence(raw_xml)})).as_json()
    places = [results_dir] if results_dir else _TEST_RESULTS
    reports, warning = await in_thread(report_files.saved, ctx.use(Workspace), places, "Run the tests first.")
    results = await report_files.parsed(ctx, "junit:read", dict(sorted(reports.items())))
    return results.as_json() | warning


async def get_coverage_summary(ctx: Context, results_dir: str = "") -> object:
    advice = "Run the project's JaCoCo report task first, with `reports.xml.required = true`."
    places = [results_dir] if results_dir else _COVERAGE
    reports, warning = await in_thread(report_files.saved, ctx.use(Workspace), places, advice)
    summary = await report_files.parsed(ctx, "jacoco:summary", reports)
    others = [path for path in reports if path != summary["report"]]
    return summary | ({"other_reports": others[:10]} if others else {}) | warning


def get_sandbox_status(ctx: Context) -> dict[str, object]:
    settings, sandbox = ctx.settings, ctx.use(Sandbox)
    programs = {"gradle": ("gradle",), "java": ("java",), **linters.PROGRAMS}
    found = [name for name, spellings in programs.items() if installed(settings, *spellings)]
    return {
        "workspace_root": str(settings.base_dir),
        "pytest_available": json_verdicts.pytest_program(ctx) is not None,
        "gradlew_present": Project(ctx.use(Workspace)).has("gradlew"),
        "sandbox_works": settings.sandbox and sandbox.problem() is None,
        "sandbox": sandbox.status(),
        "programs": [*found, "adb"] if adb_program(settings) else found,
    }
