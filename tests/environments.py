"""A project's own Python environment, for tests that run real pytest in the sandbox."""

import sys
import sysconfig
import venv


def give_pytest(site):
    """Makes the workspace a `.venv` that borrows this one's packages. Gives the variables for its server."""
    packages = sysconfig.get_path("purelib")
    venv.create(site.ws / ".venv", symlinks=True)
    (next((site.ws / ".venv/lib").glob("*/site-packages")) / "shared.pth").write_text(packages)
    site.write(".venv/bin/pytest", "")
    return {
        "MCP_SANDBOX_READ": f"{packages},{sys.base_prefix}",
        "MCP_SANDBOX_ENV": "PYTEST_DISABLE_PLUGIN_AUTOLOAD",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1,
    }
