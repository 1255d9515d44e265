import re
from dataclasses import replace

import pytest

from handyman.features.memory.projects import detect
from handyman.services import Services
from handyman.settings.load import load_settings
from handyman.text.clip import compact_json
from tests.features.memory.support import content, found, keys, load, store
from tests.harness import looks_failed, snapshot


def test_a_note_comes_back_exactly_with_its_project_and_date(project):
    text = "  tabs\tand\r\nlines \0 and 猫\n"
    store(project, {"a/b %2F": text})
    answer = project.ok("query_context", key="a/b %2F")
    assert re.match(rf"Key: a/b %2F\nProject: {project.name}, updated \d{{4}}-\d\d-\d\d\n", answer)
    assert content(project, "a/b %2F") == text


def test_a_listing_is_newest_first_or_by_key_and_can_be_continued(project):
    store(project, {"b": "1", "c": "2", "a": "3"})
    store(project, {"b": "4"})
    assert keys(project.ok("query_context")) == ["b", "a", "c"]
    assert project.ok("query_context", sort_by="key", limit=2).endswith(
        "[Notes 1-2 of 3. Continue with offset=2.]"
    )
    assert keys(project.ok("query_context", sort_by="key", offset=2)) == ["c"]


def test_a_note_longer_than_a_result_is_read_in_pages(site):
    server = site.stdio("--tools", "core")
    text = "".join(f"line {number}\n" for number in range(2000))
    store(server, {"long": text})
    pages, offset = [], 0
    while offset is not None:
        page, _, notice = content(server, "long", offset=offset).partition("\n[Characters ")
        pages.append(page)
        offset = int(re.search(r"offset=(\d+)", notice)[1]) if notice else None
    assert "".join(pages) == text
    assert len(pages) > 4


def test_ten_long_matches_fit_a_small_result(site):
    server = site.stdio("--tools", "core")
    store(server, {f"n{number}": "The otter swims. " * 200 for number in range(10)})
    assert len(found(server, "otter")) == 10
    listed = server.tools()
    assert len(compact_json([listed["store_context"], listed["query_context"]])) <= 950


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"key": " "}, "'key' is empty"),
        ({"key": "a\nKey: b"}, "one line"),
        ({"key": "k" * 501}, "500"),
        ({"content": ""}, "'content' is empty"),
        ({"content": "x" * 1_000_001}, "1,000,000"),
        ({"project": "*"}, "only for queries"),
    ],
)
def test_a_bad_note_is_refused_and_the_old_one_stays(project, arguments, cause):
    store(project, {"k": "old"})
    assert cause in project.fails("store_context", **{"key": "k", "content": "new", **arguments})
    assert content(project, "k") == "old"


def test_overwrites_and_clears_are_undone_after_a_restart(site, server):
    store(server, {"a/b": "walrus"})
    store(server, {"a/b": "penguin"})
    server.ok("add_project_alias", alias_name="pet", context_key="a/b")
    server.ok("clear_context", key="a/b")
    assert found(server, "penguin") == []
    server.stop()
    server = site.stdio()
    assert "clear_context note 'a/b' in ws" in server.ok("list_edits")
    assert server.ok("list_edits", path="note") == "No edits."
    server.ok("undo_edit")
    assert server.ok("query_context", key="pet").endswith("Matched via: alias 'pet'\npenguin")
    server.ok("undo_edit")
    assert (found(server, "walrus"), found(server, "penguin")) == (["a/b"], [])


def test_an_undo_after_a_new_note_takes_back_that_note_and_no_older_edit(site, server):
    server.ok("write_file", path="f", content="x")
    store(server, {"k": "walrus"})
    assert "new note 'k' in ws" in server.ok("undo_edit")
    assert (found(server, "walrus"), site.read("f")) == ([], b"x")
    server.ok("undo_edit", edit_id="3")
    assert content(server, "k") == "walrus"


def test_an_undo_without_an_id_says_what_it_passes_over(site, server):
    store(server, {"k": "walrus"})
    server.ok("add_project_change", key="c", change_type="other", summary="s")
    answer = server.ok("undo_edit")
    assert "note 'k'" in answer and "change log" in answer


def test_a_cleared_project_comes_back_in_its_order(project):
    store(project, {"b": "1", "c": "2", "a": "3"})
    before = project.ok("query_context")
    assert "Cleared 3 notes" in project.ok("clear_context")
    assert keys(project.ok("query_context")) == []
    project.server.ok("undo_edit")
    assert project.ok("query_context") == before


def test_an_undo_does_not_destroy_a_later_note(project):
    store(project, {"k": "first"})
    edit = re.search(r"undo_edit (\d+)", project.ok("clear_context", key="k"))[1]
    store(project, {"k": "second"})
    assert "has changed since" in project.server.fails("undo_edit", edit_id=edit)
    assert content(project, "k") == "second"


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"project": "default"},
        {"project": "*"},
        *({"key": key, "project": "ws"} for key in ("", " ", None)),
    ],
)
def test_a_vague_clear_clears_nothing(shared, arguments):
    store(shared, {"kept": "safe"})
    shared.fails("clear_context", **arguments)
    assert content(shared, "kept") == "safe"


def test_a_project_alias_works_in_every_tool_and_hides_no_project(server):
    store(server, {"k": "v"}, project="shop")
    store(server, {"milk": "two litres"}, project="todo")
    server.ok("add_project_alias", alias_name="webshop", canonical_name="shop")
    assert "project shop" in server.ok("store_issue", key="i", title="t", project="WebShop")
    assert content(server, "k", project="webshop") == "v"
    assert "own name" in server.fails("add_project_alias", alias_name="todo", canonical_name="shop")
    assert re.search(
        r"^shop: updated .*1 note, 1 open issue; aliases: webshop$", server.ok("list_projects"), re.M
    )


def test_storing_through_an_alias_replaces_the_note_that_it_names(project):
    store(project, {"auth-flow": "old", "other": "x"})
    project.ok("add_project_alias", alias_name="login", context_key="auth-flow")
    store(project, {"login": "new"})
    assert content(project, "auth-flow") == "new"
    assert "own key" in project.fails("add_project_alias", alias_name="other", context_key="auth-flow")


def test_projects_are_listed_by_their_last_write(site, server):
    years = {"b": 2021, "c": 2023, "a": 2022}
    load(
        site,
        notes=[
            {"project": p, "key": "k", "content": "v", "updated_at": f"{y}-01-01"} for p, y in years.items()
        ],
    )
    assert [line[0] for line in server.ok("list_projects").splitlines()] == ["c", "a", "b"]


def test_reads_create_no_file_and_no_project(site, server):
    def read():
        for tool in ("query_context", "list_issues", "list_project_changes", "get_project_brief"):
            assert not looks_failed(server.call(tool, project="ghost").result)

    read()
    assert snapshot(site.ws) == {}
    store(server, {"k": "v"})
    read()
    assert "ghost" not in server.ok("list_projects")


def test_the_memory_stays_out_of_git(site, server):
    site.git("init")
    store(server, {"k": "v"})
    assert site.git("status", "--porcelain") == ""


def detected(site, base=None, **settings):
    loaded = load_settings(environ=site.environment(MCP_BASE_DIR=base or site.ws))
    return detect(Services(replace(loaded, **settings)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_project_is_named_by_pyproject(site, encoding):
    site.write("pyproject.toml", '# café\r\n\r\n[project]\r\nname = "shop"\r\n'.encode(encoding))
    assert detected(site) == "shop"


@pytest.mark.parametrize(
    "text", ["[project", "project = 3", "[project]\nname = 3", '[project]\nname = "*"', "a = " + "[" * 5000]
)
def test_a_useless_pyproject_gives_way_to_the_folder(site, text):
    site.write("pyproject.toml", text)
    assert detected(site) == "ws"


def test_a_pyproject_that_links_out_of_the_workspace_is_not_read(site):
    (site.out / "other.toml").write_text('[project]\nname = "secret"')
    (site.ws / "pyproject.toml").symlink_to(site.out / "other.toml")
    assert detected(site) == "ws"


@pytest.mark.parametrize(
    "url", ["git@example.invalid:team/shop.git", "https://u:p@example.invalid/team/shop/", "/srv/shop/.git"]
)
def test_the_project_is_named_by_the_remote(site, url):
    site.git("init")
    site.git("remote", "add", "fork", "https://example.invalid/other.git")
    site.git("remote", "add", "origin", url)
    site.git("commit", "--allow-empty", "-m", "first")
    site.git("worktree", "add", site.out / "tree")
    below = site.write("workspace/file", "").parent
    assert detected(site) == detected(site, site.out / "tree") == detected(site, below) == "shop"
    assert detected(site, below, standalone=True) == "workspace"
