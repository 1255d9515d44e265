"""The bridge's default issue tools against Gitea itself."""

import pytest

from tests.bridge.helpers import call
from tests.features.gitea.real_gitea import running_gitea

pytestmark = pytest.mark.live


def test_an_issue_is_filed_once_then_listed_and_read(model, run):
    create = call("create_issue", title="Lamp é", body="It flickers.")
    model.plays(create, create, call("list_issues"), call("read_issue", number="1"), "Filed.")
    with running_gitea() as gitea:
        gitea.api("POST", "user/repos", name="demo", private=True)
        result = run(GITEA_URL=gitea.url, GITEA_TOKEN=gitea.token, GITEA_REPO="tester/demo")
        assert [issue["title"] for issue in gitea.api("GET", "repos/tester/demo/issues")] == ["Lamp é"]
    *_, listed, read = result.tool_calls_made
    assert (result.content, result.rounds, len(result.tool_calls_made)) == ("Filed.", 5, 4)
    assert "#1: Lamp é" in listed.result
    assert "It flickers." in read.result
