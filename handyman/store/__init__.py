"""SQLite databases and their migrations."""
