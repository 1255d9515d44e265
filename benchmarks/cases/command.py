import subprocess

from benchmarks.measure import Pipe, medians, ratio
from handyman.sandbox.bwrap import Bubblewrap, Mount, bwrap_argv
from handyman.sandbox.environment import command_environment
from handyman.sandbox.host import host_mounts
from handyman.sandbox.runner import shell
from handyman.services import Services
from handyman.settings.load import load_settings

# The least that isolates a program: the same namespaces, and all of / in one read-only mount.
BARE = "bwrap --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --die-with-parent"
BARE += " --unshare-user --unshare-pid --unshare-ipc --unshare-uts"


def without_a_server(site):
    """Runs `true` in the sandbox that the server would make."""
    services, root = Services(load_settings(environ=site.environment())), str(site.ws)
    inner = [Mount("write", root), Mount("hide-folder", f"{root}/.mcp_cache"), Mount("read", f"{root}/.git")]
    bwrap = Bubblewrap("bwrap", network=True, nesting=False)
    argv = bwrap_argv(bwrap, [*host_mounts(services), *inner], root, shell("true"))
    environment = command_environment(services.settings)
    return lambda: subprocess.run(argv, env=environment, capture_output=True, check=True)


def run(site, options):
    site.git("init")
    server = Pipe(site, MCP_SANDBOX_NETWORK=None)
    bare = [*BARE.split(), "--bind", site.ws, site.ws, "/bin/sh", "-c", "true"]
    ours, floor, theirs = medians(
        lambda: server.call("run_command", command="true"),
        without_a_server(site),
        lambda: subprocess.run(bare, capture_output=True, check=True),
        rounds=300,
    )
    yield ratio("`run_command true`", ours, "bare bwrap", theirs, 1.5)
    yield ratio("Floor: the same sandbox, started without a server", floor, "bare bwrap", theirs)
