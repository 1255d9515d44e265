import codecs
import json
import re

import pytest

from tests.harness import looks_failed, snapshot

BACKLOG = "agent-os/backlog.md"
TASK = "### Tier 5 — Log in\n**Priority:** medium\n\nBy e-mail.\nSoon.\n"
FORMS = [
    (b"", "utf-8", "\n"),
    (codecs.BOM_UTF8, "utf-8", "\r\n"),
    (codecs.BOM_UTF16_LE, "utf-16-le", "\r\n"),
    (b"", "cp1252", "\r"),
]
STEP = {"agentName": "Zoë", "agentRole": "QA", "actionType": "reply", "content": "a\r\nb"}


def saved(form, text):
    bom, codec, ending = form
    return bom + text.replace("\n", ending).encode(codec)


def test_a_task_creates_the_backlog_and_can_be_undone(site, server):
    server.ok("create_sprint_task", title="Log in", description="By e-mail.\nSoon.")
    server.ok("create_sprint_task", title="Two\nlines", description="", tier=2.0, priority="HIGH")
    assert site.read(BACKLOG).decode() == TASK + "\n### Tier 2 — Two lines\n**Priority:** high\n"
    assert "title" in server.fails("create_sprint_task", title=" ", description="x")
    server.ok("undo_edit")
    assert site.read(BACKLOG).decode() == TASK


@pytest.mark.parametrize("form", FORMS)
def test_a_task_follows_one_blank_line_in_the_backlogs_own_form(site, server, form):
    for end in ("", "\n", "\n\n"):
        site.write(BACKLOG, saved(form, "# Café\n\nOld" + end))
        server.ok("create_sprint_task", title="Log in", description="By e-mail.\nSoon.\n")
        assert site.read(BACKLOG) == saved(form, "# Café\n\nOld\n\n" + TASK)


def test_artifacts_are_listed_in_phase_order(site, server):
    assert "no artifacts" in server.ok("list_phase_artifacts", cycle_id=0)
    for cycle, phase in [(1.0, "Design"), (1, "RETROSPECTIVE"), ("1", "discovery"), (11, "integration")]:
        assert not looks_failed(
            server.call("update_phase_artifact", cycle_id=cycle, phase=phase, content="x").result
        )
    listed = re.findall(r"sprint-1-(\w+)\.md", server.ok("list_phase_artifacts", cycle_id=1))
    assert listed == ["discovery", "design", "retrospective"]
    assert "not found" in server.fails("read_phase_artifact", cycle_id=2, phase="design")
    assert "one of discovery" in server.fails("read_phase_artifact", cycle_id=1, phase="../x")


@pytest.mark.parametrize("form", FORMS)
def test_an_artifact_is_read_plain_and_keeps_its_form(site, server, form):
    site.write("sprint-1-design.md", saved(form, "# Café\nREQ-1"))
    assert server.ok("read_phase_artifact", cycle_id=1, phase="design") == "# Café\nREQ-1"
    server.ok("update_phase_artifact", cycle_id=1, phase="design", content="# Thé\nREQ-2\n")
    assert site.read("sprint-1-design.md") == saved(form, "# Thé\nREQ-2\n")


def test_a_long_artifact_comes_in_pages_that_add_up(site):
    text = "".join(f"line {n}\n" for n in range(150)) + "x" * 1500 + "\nend"
    site.write("sprint-1-design.md", text)
    server, read, start = site.stdio(MCP_MAX_RESULT_CHARS=500), "", 0
    while True:
        page = server.ok("read_phase_artifact", cycle_id=1, phase="design", start=start)
        more = re.search(r"\n\[Characters .* start=(\d+)\.]$", page)
        read += page[: more.start()] if more else page
        if not more:
            break
        start = int(more[1])
    assert read == text


def test_no_link_leads_a_sprint_tool_out_of_the_workspace(site, server):
    for name in ("agent_memory.json", "task_transcript_1.json", "backlog.md"):
        (site.out / name).write_text("{}")
    for name in ("store", "agent-os"):
        (site.ws / name).symlink_to(site.out)
    (site.ws / "sprint-1-design.md").symlink_to(site.out / "backlog.md")
    before, artifact = snapshot(site.out), {"cycle_id": 1, "phase": "design"}
    for tool, arguments in {
        "create_sprint_task": {"title": "a", "description": "b"},
        "read_phase_artifact": artifact,
        "evaluate_sprint_outcome": artifact,
        "update_phase_artifact": artifact | {"content": ""},
        "store_memory": {"key": "a", "value": "b"},
        "list_memories": {},
        "get_task_transcript": {"task_id": 1},
    }.items():
        assert "outside the workspace" in server.fails(tool, **arguments)
    assert snapshot(site.out) == before


@pytest.mark.parametrize("form", FORMS)
def test_a_transcript_is_shown_as_markdown_or_json(site, server, form):
    steps = [STEP | {"timestamp": 1767225600000}, {"content": {"n": 1}, "timestamp": "noon"}]
    site.write("store/task_transcript_7.json", saved(form, json.dumps(steps, indent=1, ensure_ascii=False)))
    assert server.ok("get_task_transcript", task_id=7.0) == (
        '# Task 7\n\n## 1. Zoë (QA, reply, 2026-01-01 00:00:00 UTC)\na\nb\n\n## 2. (noon)\n{"n":1}'
    )
    assert json.loads(server.ok("get_task_transcript", task_id=7, format="json")) == steps


def test_a_transcript_falls_back_to_markdown_unless_its_json_is_damaged(site, server):
    assert "no transcript" in server.fails("get_task_transcript", task_id=7)
    site.write("store/task_transcript_7.md", "\ufeff# Done\r\n")
    assert server.ok("get_task_transcript", task_id=7) == "# Done\n"
    assert json.loads(server.ok("get_task_transcript", task_id=7, format="json")) == [{"content": "# Done\n"}]
    for text, cause in [
        ("[\r\n{},\r\n{,}]", "line 3"),
        ("[{}, 1]", "step 2"),
        ("{}", "list"),
        ("[" * 10**5, "deep"),
    ]:
        site.write("store/task_transcript_7.json", text)
        assert cause in server.fails("get_task_transcript", task_id=7)


def test_a_long_transcript_stays_valid_json_and_goes_on(site):
    steps = [STEP | {"timestamp": n} for n in range(12)]
    site.write("store/task_transcript_1.json", json.dumps({"steps": steps}))
    server, read = site.stdio(MCP_MAX_RESULT_CHARS=500), []
    while len(read) < len(steps):
        page = json.loads(server.ok("get_task_transcript", task_id=1, format="json", start=len(read)))
        read += [step for step in page if "partial" not in step]
        assert len(read) == len(steps) or f"start={len(read)}." in page[-1]["partial"]
    assert read == steps


def test_a_number_that_json_cannot_hold_is_null_in_a_transcript(site, server):
    site.write("store/task_transcript_1.json", '[{"content": [NaN, -Infinity, 1e999, 0.5]}]')
    assert server.ok("get_task_transcript", task_id=1, format="json") == '[{"content":[null,null,null,0.5]}]'


def test_a_folder_is_not_listed_as_an_artifact(site, server):
    (site.ws / "sprint-1-design.md").mkdir()
    assert "no artifacts" in server.ok("list_phase_artifacts", cycle_id=1)
