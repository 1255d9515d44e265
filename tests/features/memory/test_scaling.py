"""Export, import, adoption and restoring do work in proportion to the memory's size.

Work is counted, not timed: the lines that Python runs, and the steps of SQLite's virtual machine.
"""

import sqlite3
import sys
from collections import Counter
from contextlib import closing

import pytest

from handyman.features.memory import archive, exports, legacy
from handyman.features.memory.archive import Archive
from handyman.features.memory.model import Issue, Link, Note, NoteAlias, Project, ProjectChange, Step
from handyman.features.memory.tables import MIGRATIONS
from handyman.runtime.database import migrate
from tests.features.memory.test_durability import LEGACY


def steps(numbers):
    return tuple(Step(f"step {n}", "2026-05-13") for n in numbers)


def linked_issues_and_changes(size):
    return Archive(
        issues=[Issue("p", f"i{n}", "title") for n in range(size)],
        changes=[ProjectChange("p", f"c{n}", "other", "summary", steps=steps([n])) for n in range(size)],
        links=[Link("p", f"i{n}", "p", f"c{n}") for n in range(size)],
    )


def a_long_change(size):
    return Archive(changes=[ProjectChange("p", "c", "other", "summary", steps=steps(range(size)))])


def a_change_given_once_for_each_step(size):
    return Archive(changes=[ProjectChange("p", "c", "other", "text", steps=steps([n])) for n in range(size)])


def projects_and_notes_with_aliases(size):
    return Archive(
        projects=[Project(f"p{n}", (f"alias{n}",)) for n in range(size)],
        notes=[Note(f"p{n}", "key", "text") for n in range(size)],
        note_aliases=[NoteAlias(f"p{n}", "alias", "key") for n in range(size)],
    )


def notes_with_one_key(size):
    return Archive(notes=[Note("p", "key", f"text {n}") for n in range(size)])


def counted(db, function, *arguments):
    work = Counter()

    def trace(frame, event, value):
        if frame.f_code is step.__code__:
            return None
        work["python"] += 1
        return trace

    def step():
        work["sqlite"] += 1

    earlier = sys.gettrace()
    db.set_progress_handler(step, 10)
    sys.settrace(trace)
    try:
        function(*arguments)
    finally:
        sys.settrace(earlier)
        db.set_progress_handler(None, 0)
    return work


def work_of_each_stage(given):
    with closing(sqlite3.connect(":memory:")) as db:
        migrate(db, MIGRATIONS)
        work = {stage: counted(db, archive.load, db, given) for stage in ("import", "import again")}
        stored = archive.dump(db)
        return work | {
            "dump": counted(db, archive.dump, db),
            "Markdown": counted(db, exports.to_markdown, stored),
            "write JSON": counted(db, exports.to_json, stored),
            "read JSON": counted(db, exports.from_json, exports.to_json(stored).encode()),
        }


def assert_linear(small, large, stage):
    """Five times the size may cost six times the work, which leaves room for the merges of FTS5."""
    for kind in large:
        assert large[kind] <= 6 * small[kind], (stage, kind)


@pytest.mark.parametrize(
    "make",
    [
        linked_issues_and_changes,
        a_long_change,
        a_change_given_once_for_each_step,
        projects_and_notes_with_aliases,
        notes_with_one_key,
    ],
)
def test_import_and_export_are_linear(make):
    small, large = work_of_each_stage(make(20)), work_of_each_stage(make(100))
    for stage in large:
        assert_linear(small[stage], large[stage], stage)


def test_reading_a_legacy_database_is_linear():
    def work(size):
        with closing(sqlite3.connect(":memory:")) as db:
            db.executescript(LEGACY)
            for statement in (
                "projects VALUES (?1, 'p' || ?1, NULL)",
                "project_aliases VALUES (?1, ?1, 'alias', 'key')",
                "context VALUES (?1, 'key', 'text', ?1, NULL)",
                "issues (id, project_id, key) VALUES (?1, 1, 'key')",
                "project_changes (id, project_id, key) VALUES (?1, 1, 'key')",
                "project_change_details (change_id) VALUES (?1)",
                "issue_change_links VALUES (?1, ?1, ?1, NULL)",
            ):
                db.executemany(f"INSERT INTO {statement}", [(10 + n,) for n in range(size)])
            return counted(db, legacy.read, db)

    assert_linear(work(20), work(100), "read")
