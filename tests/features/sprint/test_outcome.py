import json

import pytest

from handyman.features.sprint.outcome import evaluate
from tests.harness import looks_failed

# These lines are model-labelled.
FAILED = """REQ-1: FAIL
- **REQ-1**: failed
- REQ-1 fail
| REQ-1 | Fail | slow |
REQ-10 failed because the server was down
REQ-1 ❌
[FAILED] REQ-1
BUILD FAILED in 3s
12 passed, 2 failed
10 failed
Tests: 14, failures: 2
3 tests, 1 failure
Status: _failing_
- [x] REQ-1 (failed)
Pass/fail: fail
REQ-1: NOT PASSED
REQ-1 did not pass.
| REQ-1 | Not met | slow |
REQ-1: the tests don't pass
REQ-1: not yet passing
REQ-1: test fails
REQ-1: not working FAIL""".splitlines()
PASSED = """REQ-1: PASS
| REQ-1 | passed |
- [x] REQ-1
* [x] REQ-1
REQ-1 ✅
12 passed, 0 failed
Passed: 3, FAILED: 0
All tests passed and none failed.
PASS/FAIL: **PASS**""".splitlines()
NEITHER = """REQ-1: Login must fail on a wrong password.
REQ-1: Failed logins are throttled.
REQ-1: Lock the account after 3 failed attempts.
REQ-1: Lock after 3 failures in a row.
REQ-1: fail-safe defaults
REQ-1: Pass the id to the PASSWORD screen.
No tests failed.
REQ-1 has not yet failed.
REQ-1: A wrong password must not pass.
REQ-1: The app does not pass the token on.
REQ-1: Warn when the quota is not met.
REQ-1: Warn when a test fails.
Failures: 0
- [ ] REQ-1""".splitlines()


@pytest.mark.parametrize("line", FAILED + PASSED + NEITHER)
def test_a_verdict_is_told_from_prose(line):
    result = evaluate("a.md", f"REQ-9\n{line}", "")
    assert (result.get("failedCount", 0), result["passedCount"]) == (line in FAILED, line in PASSED)
    assert result["goalMet"] is (line not in FAILED)


@pytest.mark.parametrize(("number", "met"), [(0, True), (2, False)])
def test_a_tables_header_only_names_its_numbers(number, met):
    table = f"| Id | Passed | Failed |\n|---|---|---|\n| REQ-1 | 4 | {number} |"
    assert evaluate("a.md", table, "")["goalMet"] is met


def test_a_goal_that_is_met_does_not_look_like_a_failure(site, server):
    site.write(
        "sprint-1-discovery.md", "\ufeff# Discovery\r\n\r\nUsers should export invoices.\r\n\r\nLater text"
    )
    site.write("sprint-1-verification.md", "\ufeffREQ-1: a user exports. PASS\r\nreq-01 again\r\nREQ-2: PASS")
    answer = server.call("evaluate_sprint_outcome", cycle_id=1, phase="Verification", goal="")
    assert json.loads(answer.text) == {
        "goalMet": True,
        "reqCount": 2,
        "passedCount": 2,
        "unresolvedCount": 0,
        "gaps": ["Goal words that the artifact lacks: invoices."],
        "recommendedNextTool": "git_commit_checkpoint",
    }
    assert not looks_failed(answer.result)


def test_a_goal_that_is_not_met_names_its_gaps(site, server):
    def outcome():
        return json.loads(server.ok("evaluate_sprint_outcome", cycle_id=1, phase="design", goal="the"))

    assert (outcome()["goalMet"], outcome()["gaps"]) == (False, ["sprint-1-design.md does not exist."])
    site.write("sprint-1-design.md", "All PASSED")
    assert (outcome()["goalMet"], outcome()["recommendedNextTool"]) == (False, "update_phase_artifact")
    site.write("sprint-1-design.md", "REQ-1\n[UNRESOLVED: which database?]")
    assert (outcome()["goalMet"], outcome()["unresolvedCount"]) == (False, 1)
    site.write("sprint-1-design.md", "REQ-1\n\nREQ-2: FAIL")
    assert outcome()["gaps"] == ["Failed: 1 item (line 3)."]


def test_a_huge_header_over_many_rows_is_read_within_the_deadline(site, server):
    site.write("sprint-1-design.md", "x" * 1_000_000 + " failed | Id\n-|-\n" + "1 | REQ-1\n" * 5000)
    assert json.loads(server.ok("evaluate_sprint_outcome", cycle_id=1, phase="design"))["failedCount"] == 5000
