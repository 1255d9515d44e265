"""The tools against Gitea itself, set to a lower page size than they ask for."""

import re

import pytest

from tests.features.gitea.real_gitea import running_gitea
from tests.harness import looks_failed

pytestmark = pytest.mark.live

REPO = "repos/tester/demo"
LONG_BODY = "".join(f"line {n} é\n" for n in range(400)) + "end"


@pytest.fixture(scope="module")
def gitea():
    """Issues 1 to 62, of which 2 is closed, and pull request 63."""
    with running_gitea() as gitea:
        gitea.api("POST", "user/repos", name="demo", auto_init=True, private=True, default_branch="main")
        label = gitea.api("POST", f"{REPO}/labels", name="bug", color="#ff0000")["id"]
        gitea.api(
            "POST", f"{REPO}/issues", title="Issue 1", body=LONG_BODY, labels=[label], assignees=["tester"]
        )
        gitea.api("POST", f"{REPO}/issues/1/comments", body="Me too")
        for number in range(2, 63):
            gitea.api("POST", f"{REPO}/issues", title=f"Issue {number}", closed=number == 2)
        gitea.api("POST", f"{REPO}/contents/a.txt", content="YQ==", new_branch="topic")
        gitea.api("POST", f"{REPO}/pulls", title="A pull", head="topic", base="main")
        yield gitea


@pytest.fixture
def connect(site, gitea):
    usual = {"GITEA_URL": gitea.url, "GITEA_TOKEN": gitea.token, "GITEA_REPO": "tester/demo"}
    return lambda **variables: site.stdio(**usual | variables)


def numbers(text):
    return [int(number) for number in re.findall(r"^#(\d+): ", text, re.MULTILINE)]


def test_a_list_is_paged_and_leaves_pull_requests_out(connect):
    server = connect()
    first = server.call("gitea_list_issues")
    assert first.text.startswith("61 open issues in tester/demo:\n#62: Issue 62\n")
    assert not looks_failed(first.result)
    everything = server.ok("gitea_list_issues", state="ALL", limit=500)
    assert numbers(everything) == list(range(62, 0, -1))
    assert "#2: Issue 2 (closed)" in everything
    assert server.ok("gitea_list_issues", state="closed") == "1 closed issue in tester/demo:\n#2: Issue 2"
    assert "past the last" in server.ok("gitea_list_issues", offset=61)


def test_a_cut_list_continues_where_it_stopped(connect):
    server, seen, more = connect(MCP_MAX_RESULT_CHARS=500), [], [0]
    while more:
        text = server.ok("gitea_list_issues", state="all", limit=100, offset=more[0])
        seen += numbers(text)
        more = re.findall(r'state="all", offset=(\d+)', text)
    assert seen == list(range(62, 0, -1))


def test_an_issue_is_read_with_its_comments_whole_or_in_parts(connect):
    whole = connect().ok("gitea_read_issue", number=1)
    for part in ("#1: Issue 1\nState: open", "Labels: bug", "Assignees: tester", LONG_BODY, ":\nMe too"):
        assert part in whole
    server, parts, offset = connect(MCP_MAX_RESULT_CHARS=500), "", 0
    while offset is not None:
        text = server.ok("gitea_read_issue", number=1, offset=offset)
        part, offset = re.fullmatch(r"(?s)(.*?)(?:\n\[Characters .*offset=(\d+)\.\])?", text).groups()
        parts += part
    assert parts == whole


def test_an_issue_is_created_with_its_text_intact(connect, gitea):
    gitea.api("POST", "user/repos", name="empty")
    server = connect(GITEA_REPO="tester/empty.git", GITEA_URL=f"{gitea.url}/api/v1/")
    assert server.ok("gitea_list_issues") == "0 open issues in tester/empty."
    title, body = '<b>"&?#/ '.ljust(255, "é"), "a\r\n```\n{}\n``` 😀"
    assert "not 256" in server.fails("gitea_create_issue", title=title + "x")
    assert server.ok("gitea_create_issue", title=title, body=body).startswith(f"Created #1: {title}\n")
    [issue] = gitea.api("GET", "repos/tester/empty/issues")
    assert (issue["title"], issue["body"]) == (title, body)


def test_what_is_missing_is_named(connect):
    server = connect()
    assert "no issue #999" in server.fails("gitea_read_issue", number=999)
    assert "pull request" in server.fails("gitea_read_issue", number=63)
    server = connect(GITEA_REPO="tester/nope")
    assert "Check GITEA_REPO" in server.fails("gitea_read_issue", number=1)
    assert "Check GITEA_REPO" in server.fails("gitea_create_issue", title="a")


def test_a_bad_token_and_a_missing_scope_are_explained(connect, gitea):
    text = connect(GITEA_TOKEN="ab" * 20).fails("gitea_list_issues")
    assert "does not accept GITEA_TOKEN (401" in text
    assert "abab" not in text
    reader = connect(GITEA_TOKEN=gitea.new_token("read:issue"))
    assert numbers(reader.ok("gitea_list_issues", limit=1)) == [62]
    assert re.search("403.*needs the scope write:issue", reader.fails("gitea_create_issue", title="a"))


def test_a_renamed_repository_is_reported(connect, gitea):
    gitea.api("POST", "user/repos", name="before")
    gitea.api("PATCH", "repos/tester/before", name="after")
    assert "tester/after" in connect(GITEA_REPO="tester/before").fails("gitea_create_issue", title="a")
    assert gitea.api("GET", "repos/tester/after/issues") == []
