"""Good input with seeded damage, for the parsers whose own tests generate only what is well formed."""

import json
import random

import pytest

from tests.harness import MODERN_META, ROOT, message, tool_call

pytestmark = pytest.mark.timeout(1800)

MESSAGES = [
    message("initialize", {"protocolVersion": "2025-03-26", "capabilities": {}}),
    message("notifications/cancelled", {"requestId": 1}, None),
    message("tools/list", {"_meta": MODERN_META}),
    tool_call("add", {"a": 1, "b": "2"}, _meta={"progressToken": 1}),
    [tool_call("today", {"timezone": "UTC"}), message("ping", None, "é")],
]
GRADLE_LOG = """\
> Task :app:compileDebugKotlin FAILED
e: file:///project/app/src/main/java/A.kt:12:5 Unresolved reference: x
/project/app/src/main/java/B.java:7: error: cannot find symbol
com.example.ATest > adds() FAILED
    org.opentest4j.AssertionFailedError: expected: <1> but was: <2> at ATest.kt:9
com.example.ATest > waits() SKIPPED
12 tests completed, 1 failed, 1 skipped
Tests run: 3, Failures: 1, Errors: 0, Skipped: 1
* What went wrong:
Execution failed for task ':app:testDebugUnitTest'.
BUILD FAILED in 4s
"""
SPLINTERS = [
    *(bytes([byte]) for byte in b'{}[]<>&"\\,:-. \r\n\0\xff'),
    *(b"null", b"true", b"1e999", b"-1", b"9" * 5000, b"\\ud800", b"\x1b[31m", "²٣😀".encode()),
]


def damaged(rng, data):
    """With a few parts dropped, or replaced by a splinter or by another part."""
    for _ in range(rng.randint(1, 3)):
        at, other = rng.randint(0, len(data)), rng.randint(0, len(data))
        put = rng.choice([b"", rng.choice(SPLINTERS), data[other : other + rng.randint(1, 40)]])
        data = data[:at] + put + data[at + rng.choice([0, 1, 1, 8]) :]
    return data


def test_a_damaged_message_gets_a_json_rpc_answer_or_is_a_notification(web, scale):
    rng, statuses = random.Random(6), set()
    for _ in range(scale(300, 10_000)):
        body = damaged(rng, json.dumps(rng.choice(MESSAGES)).encode())
        response = web.post(body)
        statuses.add(response.status_code)
        if response.status_code != 202:
            answer = response.json()
            for one in answer if isinstance(answer, list) else [answer]:
                assert ("result" in one) != ("error" in one), body
            assert "Internal error" not in response.text, (body, web.log)
    assert {200, 202, 400} <= statuses <= {200, 202, 400, 404}
    assert web.log == ""


def test_damaged_gradle_output_is_read_or_refused(site, server, scale):
    rng, samples = random.Random(7), ROOT / "tests/features/gradle/samples"
    junit, jacoco = ((samples / name).read_bytes() for name in ("junit.xml", "jacoco.xml"))
    read = set()
    for _ in range(scale(60, 2000)):
        log = damaged(rng, GRADLE_LOG.encode()).decode(errors="replace")
        site.write("junit/a.xml", damaged(rng, junit))
        site.write("jacoco/a.xml", damaged(rng, jacoco))
        for tool, arguments in {
            "parse_test_results": {"gradle_output": log},
            "parse_test_results_xml": {"results_dir": "junit"},
            "get_coverage_summary": {"results_dir": "jacoco"},
        }.items():
            answer = server.call(tool, **arguments)
            assert "Internal error" not in answer.text, server.log
            if not answer.is_error:
                assert isinstance(json.loads(answer.text), dict)
                read.add(tool)
    assert len(read) == 3, "some damage must be slight enough to get past the first check"
