"""The checkout's entry: `uv run main.py`, or `uvicorn main:app`."""

import sys
from functools import cache

from config import CHECKOUT


@cache
def __getattr__(name: str) -> object:
    """Build `app` on first use, so that the command line starts without importing FastAPI."""
    if name != "app":
        raise AttributeError(name)
    from handyman.errors import ConfigError
    from handyman.server.app import create_app
    from handyman.services import Services
    from handyman.settings.load import load_settings

    try:
        settings = load_settings(checkout=CHECKOUT)
        for warning in settings.warnings:
            print(f"WARNING: {warning}", file=sys.stderr)
        return create_app(Services(settings))
    except ConfigError as error:
        sys.exit(f"handyman: {error}")


if __name__ == "__main__":
    from handyman.cli.main import main

    sys.exit(main(checkout=CHECKOUT))
