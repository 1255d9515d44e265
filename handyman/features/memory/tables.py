"""The tables of context.db."""

from handyman.runtime.database import Migration

_PROJECT = "project_id INTEGER NOT NULL REFERENCES projects"


def _index(table: str) -> tuple[str, ...]:
    """Return the statements that create a table's full-text index, which full_text.py fills."""
    return (
        f"""CREATE VIRTUAL TABLE {table}_index
            USING fts5(key, body, tokenize = "porter ascii tokenchars '.+#'")""",
        # Each write adds a segment, and a search reads them all. These options keep about ten at most.
        f"INSERT INTO {table}_index ({table}_index, rank) VALUES ('automerge', 2), ('crisismerge', 4)",
        f"""CREATE TRIGGER {table}_unindex AFTER DELETE ON {table}
            BEGIN DELETE FROM {table}_index WHERE rowid = (old.project_id << 40) + old.id; END""",
    )


MIGRATIONS: list[Migration] = [
    (
        # This tells a reader with a cache whether the database was replaced, or notes were deleted.
        "CREATE TABLE generation (token TEXT NOT NULL, deletions INTEGER NOT NULL)",
        "INSERT INTO generation VALUES (hex(randomblob(8)), 0)",
        """CREATE TABLE projects (
            id INTEGER PRIMARY KEY,
            name TEXT NOT NULL UNIQUE,
            created_at TEXT NOT NULL,
            notes INTEGER NOT NULL DEFAULT 0
        )""",
        f"CREATE TABLE project_aliases (alias TEXT PRIMARY KEY, {_PROJECT})",
        # A note is never updated, but replaced, and no id is used twice: ids are the order of writing.
        f"""CREATE TABLE notes (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            {_PROJECT},
            key TEXT NOT NULL,
            updated_at TEXT NOT NULL,
            content TEXT NOT NULL,
            UNIQUE (project_id, key)
        )""",
        "CREATE INDEX notes_by_time ON notes (project_id, updated_at)",
        """CREATE TRIGGER note_comes AFTER INSERT ON notes
            BEGIN UPDATE projects SET notes = notes + 1 WHERE id = new.project_id; END""",
        """CREATE TRIGGER note_goes AFTER DELETE ON notes BEGIN
            UPDATE projects SET notes = notes - 1 WHERE id = old.project_id;
            UPDATE generation SET deletions = deletions + 1;
        END""",
        # An alias names a key and not an id, so that it works again when a cleared note comes back.
        f"""CREATE TABLE note_aliases (
            {_PROJECT}, alias TEXT NOT NULL, key TEXT NOT NULL, PRIMARY KEY (project_id, alias)
        )""",
        f"""CREATE TABLE issues (
            id INTEGER PRIMARY KEY,
            {_PROJECT},
            key TEXT NOT NULL,
            title TEXT NOT NULL,
            status TEXT NOT NULL CHECK (status IN ('open', 'closed', 'not-relevant')),
            description TEXT NOT NULL,
            fixed_in_commit TEXT NOT NULL,
            created_at TEXT NOT NULL,
            updated_at TEXT NOT NULL,
            UNIQUE (project_id, key)
        )""",
        f"""CREATE TABLE changes (
            id INTEGER PRIMARY KEY,
            {_PROJECT},
            key TEXT NOT NULL,
            change_type TEXT NOT NULL
                CHECK (change_type IN ('bugfix', 'refactor', 'feature', 'milestone', 'config', 'other')),
            summary TEXT NOT NULL,
            created_at TEXT NOT NULL,
            updated_at TEXT NOT NULL,
            issue_keys TEXT NOT NULL,
            UNIQUE (project_id, key)
        )""",
        """CREATE TABLE steps (
            id INTEGER PRIMARY KEY,
            change_id INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
            step TEXT NOT NULL,
            date TEXT NOT NULL,
            details TEXT NOT NULL,
            files_changed TEXT NOT NULL,
            created_at TEXT NOT NULL
        )""",
        "CREATE INDEX steps_by_change ON steps (change_id, date)",
        """CREATE TABLE links (
            issue_id INTEGER NOT NULL REFERENCES issues ON DELETE CASCADE,
            change_id INTEGER NOT NULL REFERENCES changes ON DELETE CASCADE,
            linked_at TEXT NOT NULL,
            PRIMARY KEY (issue_id, change_id)
        )""",
        "CREATE INDEX links_by_change ON links (change_id)",
        *_index("notes"),
        *_index("issues"),
        *_index("changes"),
    ),
]
