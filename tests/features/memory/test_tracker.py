import itertools
import re
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handyman.errors import ToolError
from handyman.features.memory import dates
from tests.features.memory.support import load, store
from tests.harness import looks_failed


def change(project, key="work", summary="Some work", change_type="bugfix", **arguments):
    return project.ok("add_project_change", key=key, change_type=change_type, summary=summary, **arguments)


def test_an_update_keeps_the_fields_left_out_and_can_be_undone(project):
    assert "needs a title" in project.fails("store_issue", key="i", description="d")
    project.ok("store_issue", key="i", title="Slow cart", description="Takes ages", status="closed")
    before = project.ok("get_issue_details", key="i")
    project.ok("store_issue", key="i", title="", description="Oops", fixed_in_commit="abc123")
    after = project.ok("get_issue_details", key="i")
    assert all(text in after for text in ("Slow cart", "closed", "Oops", "abc123"))
    project.server.ok("undo_edit")
    assert project.ok("get_issue_details", key="i") == before
    assert "Slow cart" in project.ok("query_issues", query="Why does it take ages?")


def test_issues_are_filtered_by_status(project):
    for key in "ab":
        project.ok("store_issue", key=key, title=f"Title\n{key}")
    assert "was open, and is now not-relevant" in project.ok(
        "update_issue_status", key="a", status="Not Relevant"
    )
    assert project.ok("list_issues", status="open") == "b [open] Title b"
    assert project.ok("query_issues", key="a") == "a [not-relevant] Title a"
    assert "No issue 'c'" in project.fails("update_issue_status", key="c", status="closed")


WAYS = {
    "equal key": lambda p: change(p, "bug-1"),
    "issue_keys": lambda p: change(p, issue_keys=["other, bug-1"]),
    "summary": lambda p: change(p, summary="This fixes BUG-1."),
    "unspaced summary": lambda p: change(p, summary="修复bug-1的问题"),
    "step": lambda p: (change(p), p.ok("add_change_step", change_key="work", step="See (bug-1)")),
}


@pytest.mark.parametrize(("way", "issue_first"), list(itertools.product(WAYS, [True, False])))
def test_issues_and_changes_link_whichever_comes_first(project, way, issue_first):
    writes = [lambda p: p.ok("store_issue", key="bug-1", title="Broken"), WAYS[way]]
    for write in writes if issue_first else reversed(writes):
        write(project)
    assert "Linked changes:" in project.ok("get_issue_details", key="bug-1")
    assert "(1 related change)" in project.ok("query_issues")
    key = "bug-1" if way == "equal key" else "work"
    assert "Linked issues:\n- bug-1 [open] Broken" in project.ok("get_change_history", change_key=key)


def test_a_part_of_a_longer_name_is_no_mention(project):
    project.ok("store_issue", key="bug-1", title="Broken")
    change(project, summary="bug-12, debug-1, bug-1-b, bug-1.2, old-bug-1 and bug_1")
    assert "Linked" not in project.ok("get_issue_details", key="bug-1")


def test_a_moved_issue_keeps_its_links_and_takes_no_key_in_use(project):
    there = f"{project.name}-new"
    project.ok("store_issue", key="i", title="Wombat")
    change(project, "i")
    project.ok("update_issue_project", key="i", new_project=there)
    assert f"- i (project {project.name})" in project.ok("get_issue_details", key="i", project=there)
    assert "Wombat" in project.ok("query_issues", query="wombat", project=there)
    assert there in project.ok("query_issues", query="wombat")
    project.ok("store_issue", key="i", title="Second")
    assert "already has" in project.fails("update_issue_project", key="i", new_project=there)
    assert "Second" in project.ok("list_issues")


def test_undo_takes_back_a_move_with_its_links_and_then_the_new_issue(project):
    there = f"{project.name}-new"
    project.ok("add_project_change", key="i", change_type="other", summary="There", project=there)
    change(project, "i")
    project.ok("store_issue", key="i", title="Wombat")
    before = project.ok("get_issue_details", key="i")
    project.ok("update_issue_project", key="i", new_project=there)
    moved = project.ok("get_issue_details", key="i", project=there)
    assert "There" in moved and "Some work" in moved
    redo = project.server.ok("undo_edit").split("undo edit ")[1].split(".")[0]
    assert project.ok("get_issue_details", key="i") == before
    assert project.ok("list_issues", project=there).startswith("No issues")
    project.server.ok("undo_edit", edit_id=redo)
    assert project.ok("get_issue_details", key="i", project=there) == moved
    project.server.ok("undo_edit")
    assert "new issue 'i'" in project.server.ok("undo_edit")
    assert "No issue 'i'" in project.fails("get_issue_details", key="i")


def test_a_change_has_one_key_and_its_steps_are_in_date_order(project):
    change(project)
    assert "already has" in project.fails("add_project_change", key="work", change_type="other", summary="s")
    project.ok(
        "add_change_step", change_key="work", step="later", date="3 June 2020", files_changed="a.py, b.py"
    )
    project.ok("add_change_step", change_key="work", step="earlier", date="2020-05-31", details="Why")
    assert "ambiguous" in project.fails("add_change_step", change_key="work", step="never", date="03/05/2020")
    assert project.ok("get_change_history", change_key="work").endswith(
        "Steps:\n- 2020-05-31: earlier\n  Why\n- 2020-06-03: later\n  Files: a.py, b.py"
    )
    assert "Nearest keys: 'work'" in project.fails("add_change_step", change_key="wokr", step="s")


def test_both_dates_of_a_listing_are_inclusive(project):
    change(project, "old")
    project.ok("add_change_step", change_key="old", step="s", date="2020-05-31")
    change(project, "new", change_type="feature")

    def listed(**arguments):
        return re.findall(r"^(\w+) \[", project.ok("list_project_changes", **arguments), re.MULTILINE)

    assert listed(date_from="2020-05-31", date_to="2020-05-31") == listed(date_to="May 2020") == ["old"]
    assert listed(date_to="2020-05-30") == []
    assert listed(date_from="yesterday", date_to="today") == ["new", "old"]
    assert listed(change_type="feature") == ["new"]
    assert "after" in project.fails("list_project_changes", date_from="2021", date_to="2020")


def test_changes_are_searched_by_summary_and_steps(project):
    change(project, "a", "Rounded the totals")
    change(project, "b", "Tidied up", "refactor")
    project.ok("add_change_step", change_key="b", step="Looked", details="Rounding of floats in taxRate")
    text = project.ok("search_project_changes", query="Where did we round the tax rate?")
    assert re.findall(r"^(\w) \[", text, re.MULTILINE) == ["b", "a"]
    assert "floats in taxRate" in text
    assert project.ok("search_project_changes", query="round", change_type="bugfix").startswith("a [")


@pytest.mark.parametrize("max_chars", [200, 700, 2000])
def test_the_brief_gives_each_section_a_share(site, server, max_chars):
    issues = [{"project": "ws", "key": f"i{n}", "title": "Long title " * 30} for n in range(200)]
    load(site, issues=[*issues, {"project": "ws", "key": "done", "title": "Finished", "status": "closed"}])
    change(server)
    store(server, {"plan": "Ship on Friday"})
    text = server.ok("get_project_brief", max_chars=max_chars)
    assert len(text) <= max_chars
    assert all(part in text for part in ("Open issues (200)", "- i199", "- work", "- plan"))
    assert "Finished" not in text
    assert server.ok("list_issues").endswith("[Issues 1-100 of 201. Continue with offset=100.]")


def test_no_success_looks_like_a_failure(project):
    answers = [
        project.ok("store_issue", key="i", title="t"),
        project.ok("store_issue", key="i", title="u"),
        change(project, issue_keys=["i", "j"]),
        project.ok("store_context", key="k", content="a"),
        project.ok("store_context", key="k", content="b"),
        project.ok("query_context", keyword="nothing"),
        project.ok("get_project_brief"),
        project.ok("clear_context"),
    ]
    assert not looks_failed(answers)


@pytest.mark.parametrize(
    "text",
    [
        "2026-05-13",
        " 2026/5/13 ",
        "20260513",
        "13/05/2026",
        "5/13/2026",
        "13.5.2026",
        "13 May 2026",
        "Wednesday, the 13th of May, 2026",
        "MAY 13, 2026 at 2:30 PM",
        "13-May-2026",
        "2026-05-13T23:30:00.5+02:00",
        "２０２６年５月１３日",
    ],
)
def test_a_date_is_read_as_people_type_it(text):
    assert dates.day("date", text) == "2026-05-13"


def test_a_date_may_be_relative():
    before = dates.today()
    assert dates.day("date", "2 weeks ago") in {str(day - timedelta(14)) for day in (before, dates.today())}


def test_an_ambiguous_date_is_refused_by_name():
    with pytest.raises(ToolError, match=r"'date_to': '03/05/2026' is ambiguous.* 2026-03-05 or 2026-05-03"):
        dates.span("date_to", "03/05/2026")
    assert dates.day("date", "05/05/2026") == "2026-05-05"


@pytest.mark.parametrize(
    "text", ["2026-02-30", "2026-13-05", "13/05/26", "13 May", "May 2026", "soon", "0000"]
)
def test_what_is_not_one_real_day_is_refused(text):
    with pytest.raises(ToolError, match=text):
        dates.day("date", text)


@given(st.dates().filter(lambda day: day.year >= 1000), st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%b %d %Y"]))
def test_a_date_is_never_misread(day, form):
    if "/" in form and day.month != day.day <= 12:
        with pytest.raises(ToolError, match="ambiguous"):
            dates.day("date", day.strftime(form))
    else:
        assert dates.day("date", day.strftime(form)) == str(day)


def test_a_star_finds_every_issue_and_change_as_it_does_notes(project):
    project.ok("store_issue", key="i", title="Wombat")
    change(project)
    assert "Wombat" in project.ok("query_issues", query="*")
    assert "Some work" in project.ok("search_project_changes", query="*")
