# shellcheck shell=bash
# What the Worker in tests/features/cloudflare/worker needs. Wrangler runs it on loopback, with no account.
npm_packages cloudflare @cloudflare/computer@0.8.0 wrangler@4.173.1 just-bash@3.6.0 @platformatic/vfs@0.4.0
