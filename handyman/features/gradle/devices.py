"""Asks adb whether an Android device is ready."""

import os

from handyman.features.test_reports.sandbox_programs import installed, missing
from handyman.features.test_reports.verdict import Verdict, status_of
from handyman.runtime.threads import in_thread
from handyman.sandbox.runner import Command, Sandbox
from handyman.sandbox.summary import joined_output
from handyman.sandbox.toolchains import toolchain_variables
from handyman.services import Context
from handyman.settings.schema import Settings

_SECONDS = 60
_STATES = {
    "unauthorized": "A device is unauthorized: accept the debugging prompt on its screen.",
    "offline": "A device is offline: reconnect it, or wait until it has started.",
    "no": "adb has no permission to use a device: check the udev rules.",
}


def adb_program(settings: Settings) -> str | None:
    """Find adb, and prefer the SDK's, which Gradle uses: another version restarts the user's adb server."""
    variables = toolchain_variables(settings)
    in_sdk = (
        f"{variables[n]}/platform-tools/adb" for n in ("ANDROID_HOME", "ANDROID_SDK_ROOT") if n in variables
    )
    return next((path for path in in_sdk if os.access(path, os.X_OK)), None) or installed(settings, "adb")


async def absence(ctx: Context) -> Verdict | None:
    """Return a verdict that says why no device can run tests, or None if one is ready."""
    adb = await in_thread(adb_program, ctx.settings)
    if adb is None:
        raise missing("adb", "Ask the user to install Android's platform-tools, and to set ANDROID_HOME.")
    outcome = await ctx.use(Sandbox).run(Command([adb, "devices"], timeout=_SECONDS), ctx.progress)
    if not outcome.ok:
        output = f"`adb devices` failed, so no test ran.\n{joined_output(outcome, 1000)}"
        return Verdict(status_of(outcome), outcome.exit_code, output)
    states = {words[1] for line in outcome.stdout.text().split("\n") if len(words := line.split()) > 1}
    if "device" in states:
        return None
    advice = [text for state, text in _STATES.items() if state in states]
    if ctx.settings.sandbox and not ctx.settings.sandbox_network:
        advice.append("MCP_SANDBOX_NETWORK=off keeps adb from reaching the user's adb server.")
    advice = advice or [
        "Ask the user to connect a device or start an emulator, and to run `adb start-server`."
    ]
    return Verdict(
        "NO_DEVICE", outcome.exit_code, " ".join(["Failed to find a device, so no test ran.", *advice])
    )
