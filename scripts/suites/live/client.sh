# shellcheck shell=bash
npm_packages filesystem-server @modelcontextprotocol/server-filesystem@2026.8.31
