# shellcheck shell=bash
# llama.cpp's web UI is tested in the same browser as the dashboard.
# shellcheck source=scripts/suites/live/browser.sh
source "$ROOT/scripts/suites/live/browser.sh"
