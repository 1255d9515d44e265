import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handyman.features.test_reports import console, junit
from handyman.features.test_reports.counts import Counts
from tests.features.gradle.builds import GREEN, RESULTS, SAMPLES
from tests.harness import looks_failed

RED = (SAMPLES / "junit.xml").read_text()
COVERAGE = (SAMPLES / "jacoco.xml").read_text()


def answer(server, tool, **arguments):
    return json.loads(server.ok(tool, **arguments))


def test_reports_are_added_up_and_skipped_is_not_passed(site, server):
    site.write(f"{RESULTS}/a.xml", RED)
    site.write(f"{RESULTS}/deeper/b.xml", f'<testsuites tests="1">{GREEN}</testsuites>')
    site.write(f"{RESULTS}/other.xml", "<manifest/>")
    site.write(
        f"{RESULTS}/c.xml",
        '<testsuite name="C"><testcase name="x"><error message="no"/></testcase></testsuite>',
    )
    results = answer(server, "parse_test_results_xml")
    assert results["totals"] == {"total": 5, "passed": 1, "failures": 2, "errors": 1, "skipped": 1}
    assert results["failure_details"][0] == {
        "class": "demo.CalculatorTest",
        "method": "adds",
        "type": "java.lang.AssertionError",
        "message": "java.lang.AssertionError: expected:<5> but was:<-1>",
        "at": "CalculatorTest.java:11",
    }
    assert results["failure_details"][2] == {"class": "C", "method": "x", "type": "error", "message": "no"}


def test_a_green_report_looks_green(site, server):
    site.write("build/test-results/test/a.xml", GREEN)
    green = server.call("parse_test_results_xml")
    assert json.loads(green.text) == {"totals": {"total": 1, "passed": 1, "skipped": 0}}
    assert not looks_failed(green.result)


def test_a_suite_that_lists_no_tests_is_taken_at_its_word(server):
    totals = answer(
        server, "parse_test_results_xml", raw_xml='<testsuite tests="9" failures="2" skipped="1"/>'
    )
    assert totals == {"totals": {"total": 9, "passed": 6, "failures": 2, "skipped": 1}}


def test_a_report_reads_the_same_however_it_was_saved(site, server):
    text = RED.replace("/ by zero", "pas de café")
    expected = answer(server, "parse_test_results_xml", raw_xml=text)
    assert "pas de café" in expected["failure_details"][1]["message"]
    for data in (
        text.encode("utf-8-sig"),
        text.encode("utf-16"),
        text.encode("cp1252"),
        text.replace("UTF-8", "IBM850").encode("cp850"),
        text.replace("UTF-8", "x-java-only").encode(),
        text.replace("UTF-8", "ISO-8859-1").encode(),
        text.replace("<testsuite ", '<testsuite xmlns="urn:junit" ').encode(),
        f"\n\n{text}".replace("\n", "\r\n").encode(),
        text.replace("café", "\x1bcafé&#27;&#x0;").encode(),
    ):
        site.write("saved.xml", data)
        assert answer(server, "parse_test_results_xml", results_dir="saved.xml") == expected


def test_an_emoji_that_java_wrote_as_two_references_is_read(server):
    halves = "&#55357;&#56832; &#xD83D;&#xDE00; &#55357; &#55176;"
    xml = f'<testsuite><testcase><failure message="{halves}"/></testcase></testsuite>'
    [failure] = answer(server, "parse_test_results_xml", raw_xml=xml)["failure_details"]
    assert failure["message"] == "😀 😀 \ufffd \ud788"


def test_an_ampersand_in_an_attribute_is_unescaped_once(server):
    xml = '<testsuite><testcase name="a &amp; b"><failure message="&#38;&#x26; &amp;#38;"/></testcase>'
    [failure] = answer(server, "parse_test_results_xml", raw_xml=f"{xml}</testsuite>")["failure_details"]
    assert (failure["method"], failure["message"]) == ("a & b", "&& &#38;")


def test_bad_reports_are_refused_with_the_cause(site, server):
    (site.out / "s.txt").write_text("zq81")
    (site.ws / "link").symlink_to(site.out)
    for xml, cause in [
        (RED[:400], "not valid XML"),
        ("<html/>", "<html>"),
        ('<testsuite tests="many"/>', "not a count"),
        ("<testsuites>" * 100_000, "nested"),
        (f'<!DOCTYPE a [<!ENTITY x SYSTEM "file://{site.out}/s.txt">]><testsuite>&x;</testsuite>', "DOCTYPE"),
        ('<!DOCTYPE a [<!ATTLIST testsuite tests CDATA "5">]><testsuite/>', "DOCTYPE"),
        ('<!DOCTYPE a [<!ENTITY x "a"><!ENTITY y "&x;&x;">]><testsuite name="&y;"/>', "DOCTYPE"),
    ]:
        site.write("bad.xml", xml)
        assert cause in server.fails("parse_test_results_xml", raw_xml=xml)
        assert "bad.xml" in server.fails("get_coverage_summary", results_dir="bad.xml")
    for tool in ("parse_test_results_xml", "get_coverage_summary"):
        assert "first" in server.fails(tool)
        assert "outside the workspace" in server.fails(tool, results_dir="link")


def test_a_dtd_is_never_loaded(site, server):
    (site.out / "a.dtd").write_text('<!ENTITY x "zq81">')
    xml = f'<!DOCTYPE a SYSTEM "{site.out}/a.dtd">'
    xml += "<testsuite><testcase><failure>a&x;</failure></testcase></testsuite>"
    assert answer(server, "parse_test_results_xml", raw_xml=xml)["failure_details"][0]["message"] == "a"


def test_only_the_newest_reports_own_counters_are_totals(site, server):
    def file(name, missed, covered):
        counter = f'<counter type="LINE" missed="{missed}" covered="{covered}"/>'
        return f'<sourcefile name="{name}">{counter}</sourcefile>'

    more = f'<group><package name="x/y">{file("Full.kt", 0, 5)}{file("None.kt", 4, 0)}</package></group>'
    os.utime(site.write("app/build/reports/jacoco/old.xml", COVERAGE), (1, 1))
    site.write("app/build/reports/jacoco/t/t.xml", COVERAGE.replace("</package>", f"</package>{more}"))
    summary = answer(server, "get_coverage_summary")
    assert summary["counters"]["LINE"] == {"missed": 2, "covered": 2, "coverage_pct": 50.0}
    assert [row["file"] for row in summary["least_covered"]] == ["x/y/None.kt", "demo/Calculator.java"]
    assert summary["other_reports"] == ["app/build/reports/jacoco/old.xml"]


def test_a_report_older_than_the_sources_says_so(site, server):
    os.utime(site.write(f"{RESULTS}/a.xml", GREEN), (1, 1))
    site.write("app/src/main/A.kt", "")
    assert "stale" in answer(server, "parse_test_results_xml")


def test_console_counts_are_read_and_never_invented(server):
    def parsed(log):
        return answer(server, "parse_test_results", gradle_output=log)

    failure = "BTest > adds two FAILED\r\n    java.lang.AssertionError at BTest.kt:9\r\n"
    ending = "> Task :app:test FAILED\r\n"
    ending += "\x1b[31m4 tests completed, 1 failed, 1 skipped\x1b[0m\r\nBUILD FAILED in 2s"
    assert parsed(failure + ending) == {
        "total": 4,
        "passed": 2,
        "failed": 1,
        "skipped": 1,
        "unresolved": ["BTest > adds two FAILED: java.lang.AssertionError at BTest.kt:9"],
        "summary": "BUILD FAILED in 2s. 4 tests completed, 2 passed, 1 failed, 1 skipped.",
    }
    assert (parsed(failure)["total"], parsed(failure)["failed"]) == (None, 1)
    assert parsed((failure + ending).replace(" ", "\xa0")) == parsed(failure + ending)
    assert parsed("2 tests completed, 1 failed\n3 tests completed, 2 failed")["failed"] == 3
    assert parsed("A > b PASSED\nA > c() SKIPPED")["total"] == 2
    assert parsed("e: A.kt:1:1 No\nBUILD FAILED")["unresolved"] == ["e: A.kt:1:1 No"]

    green = parsed(
        "> Task :app:checkConfigurationErrors\nBUILD SUCCESSFUL in 2s\n30 actionable tasks: 30 executed"
    )
    assert (green["total"], green["passed"], green["unresolved"]) == (None, None, [])
    assert not looks_failed(green)


@pytest.mark.parametrize(
    "unit", ["a > ", "1 ", ":1", "1 passed, ", "e: x\nsymbol: y\n", "\x1b]", "e: x\n", "a."]
)
def test_a_log_built_to_be_slow_is_read_within_the_deadline(server, unit):
    line = unit * (400 // len(unit))
    for log in (unit * (1_000_000 // len(unit)), f"{line}\n" * 2500):
        assert answer(server, "parse_test_results", gradle_output=log)["total"] is None


BODIES = {"passed": "", "failures": "<failure/>", "errors": "<error/>", "skipped": "<skipped/>"}


@given(st.lists(st.lists(st.sampled_from(list(BODIES)))), st.booleans())
def test_every_case_is_counted_once(suites, nested):
    xml = ""
    for suite in suites:
        cases = "".join(f"<testcase>{BODIES[ending]}</testcase>" for ending in suite)
        start = f'<testsuite tests="{len(suite)}">{cases}'
        xml = f"{start}{xml}</testsuite>" if nested else f"{xml}{start}</testsuite>"
    expected = Counts(**{ending: sum(suite.count(ending) for suite in suites) for ending in BODIES})
    assert junit.read({"a": f"<testsuites>{xml}</testsuites>"}).counts == expected


@given(st.builds(Counts, passed=st.integers(0, 999), failures=st.integers(0, 99), skipped=st.integers(0, 99)))
def test_the_counts_in_a_verdict_can_be_read_back(counts):
    assert console.stated_counts([str(counts)]) == counts


def test_a_flood_of_failures_is_counted_whole_and_shown_in_part(server):
    xml = "<testsuite>" + "<testcase><failure/></testcase>" * 50_000 + "</testsuite>"
    results = answer(server, "parse_test_results_xml", raw_xml=xml)
    assert results["totals"]["failures"] == 50_000
    assert results["failure_details"][100:] == ["[... 49900 more ...]"]


def test_long_output_in_a_report_is_fine_and_an_endless_tag_is_not(site, server):
    long = "x" * 20_000_000
    site.write("a.xml", GREEN.replace("</", f"<system-out><![CDATA[{long}]]>{long}</system-out></"))
    assert answer(server, "parse_test_results_xml", results_dir="a.xml")["totals"]["passed"] == 1
    site.write("a.xml", f'<testsuite><testcase name="{long}"/></testsuite>')
    assert "8 MiB" in server.fails("parse_test_results_xml", results_dir="a.xml")


def test_a_build_that_recovered_has_nothing_unresolved(server):
    log = "e: Daemon compilation failed: null\nUsing fallback strategy\nBUILD SUCCESSFUL in 1m 2s"
    assert not looks_failed(answer(server, "parse_test_results", gradle_output=log))


def test_pasted_xml_may_be_in_a_code_fence(server):
    pasted = "```xml\n<testsuite><testcase/></testsuite>\n```"
    assert answer(server, "parse_test_results_xml", raw_xml=pasted)["totals"]["passed"] == 1
