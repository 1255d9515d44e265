"""`handyman doctor`."""

import argparse
import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from handyman.cli.commands import serve
from handyman.cli.doctor import checks
from handyman.cli.doctor.findings import Finding, Level, line, summary
from handyman.cli.doctor.machine import trial_settings
from handyman.cli.running import run_and_close
from handyman.errors import ConfigError
from handyman.server.connect.listen_check import check_endpoint
from handyman.services import Services
from handyman.settings.load import PACKAGE_DIR, load_settings


def configure(parser: argparse.ArgumentParser) -> None:
    serve.configure(parser)
    parser.epilog = "Give it the flags that you give the server. It exits with 1 if anything is marked FAIL."


def run(options: argparse.Namespace, services: Services) -> int:
    settings = services.settings
    found = [Finding("ok", f"from {settings.env_file}" if settings.env_file else "no .env file is in use")]
    found += [Finding("warn", warning) for warning in settings.warnings]
    try:
        if not options.stdio:
            check_endpoint(settings.host, options.ssl_certfile, options.ssl_keyfile)
    except ConfigError as error:
        found.append(Finding("FAIL", str(error)))
    return _report(services, found, checks.of_the_settings(services))


def run_without_settings(error: ConfigError) -> int:
    """Check the machine alone. A guess at the rest could send a key to the wrong address."""
    found = [
        Finding("FAIL", str(error)),
        Finding("skip", "Your workspace, toolboxes and services are checked once that is mended."),
    ]
    # The workspace is not known, so any folder on PATH or PYTHONPATH could be the model's.
    added = {os.path.abspath(entry) for entry in os.environ.pop("PYTHONPATH", "").split(os.pathsep)}
    sys.path[:] = [entry for entry in sys.path if entry not in added - {str(PACKAGE_DIR.parent)}]
    with tempfile.TemporaryDirectory() as empty:
        environ = {"PATH": "/usr/local/bin:/usr/bin:/bin", "MCP_BASE_DIR": empty}
        return _report(Services(load_settings(environ=environ, env_file=Path(os.devnull))), found, [])


def _report(services: Services, of_settings: Sequence[Finding], further: Sequence[checks.Check]) -> int:
    levels: list[Level] = []

    def show(subject: str, finding: Finding) -> None:
        levels.append(finding.level)
        print(line(subject, finding), flush=True)

    async def examine(trial: Services) -> None:
        try:
            async for subject, finding in checks.examine([*checks.of_the_machine(services, trial), *further]):
                show(subject, finding)
        finally:
            await trial.aclose()

    for finding in of_settings:
        show("Settings", finding)
    with tempfile.TemporaryDirectory(prefix="handyman-doctor-") as scratch:
        trial = Services(trial_settings(services.settings, Path(scratch).resolve()))
        run_and_close(examine(trial), services)
    print(f"\n{summary(levels)}")
    return int("FAIL" in levels)
