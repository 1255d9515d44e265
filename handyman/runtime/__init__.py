"""The plumbing that features share: SQLite, threads, workers, HTTP, the call log and JSON-RPC."""
