"""The `handyman` command."""
