"""A client for a Worker that serves a Cloudflare Computer."""
