# shellcheck shell=bash
have chromium || have chromium-browser || install_packages chromium chromium
