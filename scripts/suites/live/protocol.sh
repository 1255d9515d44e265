# shellcheck shell=bash
# The conformance suite's stable release does not know 2026-07-28.
npm_packages conformance @modelcontextprotocol/conformance@0.2.0-alpha.12
npm_packages typescript-client @modelcontextprotocol/sdk@1.32.3
have java || install_packages default-jdk-headless java-17-openjdk-devel
