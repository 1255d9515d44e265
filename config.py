"""The checkout's configuration: `.env` beside this file, and the defaults that it can override."""

from pathlib import Path

from handyman.settings.load import Checkout

PROJECT_ROOT = Path(__file__).resolve().parent

# Not the project root: a module that the model planted there would run at the next start.
BASE_DIR = PROJECT_ROOT / "workspace"
CACHE_DIR = PROJECT_ROOT / ".mcp_cache"

CHECKOUT = Checkout(env_file=PROJECT_ROOT / ".env", base_dir=BASE_DIR, cache_dir=CACHE_DIR)
