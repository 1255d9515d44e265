import json

import pytest
from markdown_it import MarkdownIt

from tests.features.memory.support import content, document, exported, found, load, store

NOTE = {"project": "ws", "key": "k", "content": "café"}


def fill(server):
    store(server, {"<b>_k_": "```\n# not a heading\r\n猫 \0", "plain": "Otters hold hands"})
    server.ok("add_project_alias", alias_name="here")
    server.ok("add_project_alias", alias_name="animals", context_key="plain")
    server.ok("store_issue", key="i", title="T", description="D", status="closed", fixed_in_commit="abc")
    server.ok("add_project_change", key="c", change_type="config", summary="S", issue_keys=["i", "later"])
    for _ in range(2):
        server.ok("add_change_step", change_key="c", step="twice", details="d", files_changed="a, b")
    server.ok("update_issue_project", key="i", new_project="moved")


def test_everything_survives_the_round_trip_and_a_second_import_adds_nothing(site, server):
    fill(server)
    assert "2 notes, 1 issue, 1 change" in site.cli("export", "all.json").stdout
    other = {"MCP_CACHE_DIR": site.root / "other"}
    assert site.cli("import", "all.json", **other).stdout == "Imported 2 notes, 1 issue, 1 change, 2 steps.\n"
    assert "0 notes, 0 issues, 0 changes, 0 steps" in site.cli("import", "all.json", **other).stdout
    copy = exported(site, **other)
    assert copy == json.loads((site.out / "all.json").read_bytes())
    assert all(copy.values())
    server = site.stdio(**other)
    assert found(server, "otter", project="here") == ["plain"]
    assert "Linked changes: c" in server.ok("store_issue", key="later", title="T")


def test_an_import_keeps_both_of_two_notes_that_differ(site, server):
    store(server, {"k": "mine"})
    assert "this one is 'k~2'" in site.cli("import", "-", stdin=document(notes=[NOTE])).stdout
    load(site, notes=[NOTE])
    assert (content(server, "k"), content(server, "k~2")) == ("mine", "café")
    assert len(exported(site)["notes"]) == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_an_export_that_an_editor_saved_again_is_read(site, encoding):
    text = json.dumps(json.loads(document(notes=[NOTE])), ensure_ascii=False, indent=2)
    (site.out / "all.json").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    site.cli("import", "all.json")
    assert exported(site)["notes"][0]["content"] == "café"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# Memory", "line 1: Expecting value (column 1)"),
        ("{}", "not the JSON"),
        (document(notes=[NOTE])[:-1] + ',\n"notes": []}', 'line 2: "notes" is given twice'),
        (document(notes=[NOTE | {"updated_at": "0001-01-01T00:00+02:00"}]), "not a real time"),
        (document(notes=[NOTE | {"updated_at": "13 May 2026 25:00"}]), "not a real time"),
        (document(version=2), "newer release"),
        (document(notes=[NOTE, {"project": "p", "key": "k"}]), "notes.1.content"),
        (document(notes=[NOTE | {"tags": "lost"}]), "notes.0.tags"),
        (document(notes=[NOTE | {"updated_at": "03/05/2026"}]), "ambiguous"),
        (document(notes=[NOTE | {"content": "\ud800"}]), "not Unicode"),
    ],
)
def test_a_bad_export_is_refused_whole(site, text, cause):
    done = site.cli("import", "-", stdin=text)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    assert not (site.ws / ".mcp_cache").exists()


def test_markdown_keeps_a_notes_own_markup_as_text(site, server):
    fill(server)
    site.cli("export", "all.md")
    page = MarkdownIt().render((site.out / "all.md").read_text())
    assert "<h3>Note: &lt;b&gt;_k_</h3>" in page
    assert page.count("<h1>") == 1
    assert all(part in page for part in ("Otters hold hands", "<h3>Issue: i</h3>", "twice", "Fixed in abc"))


def test_an_export_replaces_a_file_only_when_forced(site):
    (site.out / "all.json").write_text("mine")
    assert "--force" in site.cli("export", "all.json").stderr
    assert (site.out / "all.json").read_text() == "mine"
    assert site.cli("export", "all.json", "--force").returncode == 0


def test_times_that_were_typed_in_another_form_keep_their_hour(site):
    times = ["13 May 2026 14:30", "13/05/2026 14:30:00", "2026-05-13T16:30:00+02:00"]
    times += ["5/13/2026 2:30 PM", "2026-05-13 14:30:00 UTC", "13 May 2026 9:30 -05:00"]
    load(site, notes=[NOTE | {"key": time, "updated_at": time} for time in times])
    assert [note["updated_at"] for note in exported(site)["notes"]] == ["2026-05-13 14:30:00"] * len(times)
