"""Which checks there are, and running them side by side."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from handyman.cli.doctor import databases, folders, machine, remote_services, tool_sources
from handyman.cli.doctor.findings import Finding
from handyman.errors import HandymanError, explain
from handyman.runtime.threads import in_thread
from handyman.services import Services


@dataclass(frozen=True)
class Check:
    subject: str
    work: Callable[[], Any]
    """The check, sync or async. It returns a finding, yields several, or raises a HandymanError."""
    needed: bool = True
    """False if what the check raises is only a warning."""


def of_the_machine(services: Services, trial: Services) -> list[Check]:
    """Return the checks that need no workspace. `trial` has the settings of `machine.trial_settings`."""
    offered = partial(tool_sources.is_offered, services)
    return [
        Check("Sandbox", partial(machine.sandbox, trial)),
        Check("Pango", partial(machine.pango, trial), offered("md_to_pdf")),
        Check("ripgrep", partial(machine.ripgrep, trial), needed=False),
        Check("git", partial(machine.git, trial), offered("git_status_diff")),
        Check("Toolbox", partial(tool_sources.toolbox, services, None)),
    ]


def of_the_settings(services: Services) -> list[Check]:
    boxes = services.settings.toolboxes
    return [
        *(Check("Toolbox", partial(tool_sources.toolbox, services, folder)) for folder in boxes),
        Check("Tools", partial(tool_sources.selection, services)),
        Check("Child", partial(tool_sources.children, services)),
        Check("Workspace", partial(folders.workspace, services)),
        Check("Memory", partial(databases.memory, services)),
        Check("Database", partial(databases.state, services)),
        Check("Ollama", partial(remote_services.ollama, services)),
        Check("Gitea", partial(remote_services.gitea, services)),
        Check("Cloudflare", partial(remote_services.cloudflare, services)),
    ]


async def examine(checks: Sequence[Check]) -> AsyncIterator[tuple[str, Finding]]:
    """Yield the findings in the order of the checks. A fault that several checks meet comes only once."""
    tasks = [asyncio.create_task(_findings(check)) for check in checks]
    seen = set()
    for check, task in zip(checks, tasks, strict=True):
        for finding in await task:
            if finding not in seen:
                seen.add(finding)
                yield check.subject, finding


async def _findings(check: Check) -> list[Finding]:
    try:
        if inspect.isgeneratorfunction(check.work):
            return await in_thread(lambda: list(check.work()))
        return [await (check.work() if inspect.iscoroutinefunction(check.work) else in_thread(check.work))]
    except HandymanError as error:
        # The engine words its advice for a model, and here the user reads it.
        text = str(error).replace("Ask the user to", "Please").replace("The user must", "Please")
    except OSError as error:
        text = f"Cannot use {error.filename or 'a file'}: {explain(error)}."
    except Exception as error:
        text = f"The check broke off ({type(error).__name__}: {error})."
    return [Finding("FAIL" if check.needed else "warn", text)]
