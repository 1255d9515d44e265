"""The user's files: confined paths, faithful reads and edits, and search."""
