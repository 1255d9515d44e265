"""The parsers on generated input: each answers or refuses, and what it answers is right."""

import json
import tomllib
from contextlib import suppress

from hypothesis import assume, given
from hypothesis import strategies as st

from handyman.errors import ToolError
from handyman.features.gradle.build_script import Script
from handyman.features.gradle.declaring import declare
from handyman.features.gradle.dependency import Dependency
from handyman.features.test_reports import console, jacoco, junit
from handyman.features.test_reports.evidence import gather
from handyman.features.test_reports.verdict import Reading, judge
from handyman.sandbox.output import Output
from handyman.sandbox.process import Outcome
from tests.features.gradle.builds import PROJECT, SAMPLES

CATALOG = "gradle/libs.versions.toml"
WANTED = Dependency("my-lib", "a.b", "lib", "1.0", "implementation")


def soup(*pieces):
    """Text made of a format's own tokens, which reaches further into a parser than random text does."""
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=30).map("".join)


@st.composite
def damaged(draw, data, *pieces):
    """`data` with up to three stretches replaced."""
    for _ in range(draw(st.integers(0, 3))):
        start = draw(st.integers(0, len(data)))
        end = start + draw(st.integers(0, 12))
        data = data[:start] + draw(st.sampled_from(pieces) | st.binary(max_size=2)) + data[end:]
    return data


LOGS = soup(
    *("\n", "\n", "\r\n", "\r", " ", "\x1b[31m", "3", "٣", "9" * 30, ", ", ":", "a.B", " > ", "=== "),
    *(" FAILED", " PASSED", " SKIPPED", " tests completed", " failed", " passed", " skipped", " in 1.0s"),
    *(
        "e: ",
        "error:",
        "symbol: x",
        ".xml Error:",
        "A.kt:1:2",
        "file:///w/",
        "%ff",
        "> Task :a",
        "FAILED a.py",
    ),
    *("\n* What went wrong:\n", "\nBUILD FAILED", "\nBUILD SUCCESSFUL"),
)
MARKUP = (b"", b"<", b">", b'"', b"&#0;", b"&#xD83D;", b"&x;", b"<![CDATA[", b"<a>", b"-1", b"<failure/>")
LINT = b'<issues><issue id="A" severity="Error" message="m"><location file="/w/a" line="1"/></issue></issues>'
REPORTS = st.one_of(
    damaged(sample, *MARKUP) for sample in (LINT, *(path.read_bytes() for path in sorted(SAMPLES.iterdir())))
)


@given(LOGS)
def test_any_log_gives_counts_that_add_up_or_none(log):
    told = console.summary(log)
    if told["total"] is not None:
        assert told["total"] == sum(told.get(key, 0) for key in ("passed", "failed", "errors", "skipped"))


@given(LOGS, LOGS, st.lists(REPORTS, max_size=2), st.booleans(), st.integers(400, 3600))
def test_any_failed_run_gets_a_verdict_within_its_room(stdout, stderr, reports, linter, room):
    outputs = Output(stdout.encode()), Output(stderr.encode())
    evidence = gather(outputs, {f"{n}.xml": xml for n, xml in enumerate(reports)}, "/w", [], linter)
    verdict = judge(Outcome("exited", 1, *outputs, 1.0), evidence, Reading("task", linter), room)
    assert verdict.status == "FAILED"
    assert len(verdict.output) <= room + len("\nEnd of the log:")


FINDINGS = st.builds(
    "src/{}.kt:{}:1: {}".format,
    st.sampled_from(["A", "a b", "é"]),
    st.integers(1, 9999),
    st.sampled_from("xy"),
)


@given(st.lists(FINDINGS), st.sampled_from(["", "/w/", "file:///w/"]), st.sampled_from(["\n", "\r\n"]))
def test_each_finding_of_a_linter_is_listed_with_its_relative_path(findings, root, ending):
    log = "".join(f"\x1b[31m{root}{line}\x1b[0m{ending}  Summary of A.kt{ending}" for line in findings)
    assert gather((Output(log.encode()), Output()), {}, "/w", [], True).problems == findings


@given(REPORTS)
def test_a_damaged_report_is_read_or_refused(xml):
    with suppress(ToolError):
        results = junit.read({"a": xml})
        assert len(results.failed) <= results.counts.failed <= results.counts.total
    with suppress(ToolError):
        shares = [counter["coverage_pct"] for counter in jacoco.summary({"a": xml})["counters"].values()]
        assert all(share is None or 0 <= share <= 100 for share in shares)


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(1, 50)), min_size=1, max_size=15))
def test_coverage_is_the_reports_own_and_the_worst_files_come_first(files):
    counter = '<counter type="LINE" missed="{}" covered="{}"/>'.format
    sources = "".join(f'<sourcefile name="{n}">{counter(*file)}</sourcefile>' for n, file in enumerate(files))
    missed, covered = map(sum, zip(*files, strict=True))
    total = counter(missed, covered)
    summary = jacoco.summary({"a": f"<report><package>{sources}{total}</package>{total}</report>".encode()})
    assert (summary["counters"]["LINE"]["missed"], summary["counters"]["LINE"]["covered"]) == (
        missed,
        covered,
    )
    worst = sorted(round(100 * hit / (hit + miss), 2) for miss, hit in files if miss)[:10]
    assert [row["coverage_pct"] for row in summary["least_covered"]] == worst


SCRIPTS = soup(
    *("dependencies {", "dependencies {\n", "{", "}", "}", "\n}\n", "\n", "\r\n", " ", "(", "= /", "/", "\\"),
    *('"', "'", '"""', "'''", "${", "//", "/*", "*/", "implementation ", "libs.my.lib", '"a.b:lib:0.1"'),
)


@given(SCRIPTS, st.booleans())
def test_the_views_of_any_script_keep_each_character_in_its_place(text, kotlin):
    script = Script(text, kotlin=kotlin)
    for real, uncommented, code in zip(text, script.uncommented, script.code, strict=True):
        assert uncommented == real or (uncommented == code == " " and real != "\n")
        assert code in (uncommented, '"', "_")


@given(SCRIPTS, st.sampled_from(["build.gradle", "build.gradle.kts"]), st.sampled_from([CATALOG, None]))
def test_any_script_is_refused_or_ends_with_the_dependency_in_its_code(text, path, catalog):
    try:
        texts = declare(WANTED, {path: text, CATALOG: ""}, path, catalog)[0]
    except ToolError:
        return
    # A second call finds it only in a top-level block, outside comments and strings.
    assert declare(WANTED, texts, path, catalog)[0] == texts
    assert ("libs.my.lib" if catalog else "a.b:lib:1.0") in texts[path]


TOML_LINES = [
    *("[versions]", "[libraries]", "[plugins]", "[libraries.x]", "[libraries.my-lib]", "[[libraries.y]]"),
    *("", "# why", 'v = "0.1"', 'my-lib = "0.1"', 'my_lib = "a.b:lib:0.1"', "my-lib = 1", "my-lib = []"),
    *('my-lib = { module = "a.b:lib", version.ref = "v" }', 'z = { module = "z:z", version.ref = "v" }'),
    *('module = "a.b:lib"', 'version.ref = "v"', 'version = "0.1"', 'v.strictly = "0.1"', "v = {}"),
    *('my-lib.module = "a.b:lib"', 'my-lib.version.ref = "v"', "libraries = {}", 'versions.w = "2"'),
    *('notes = """\n# text\n"""', "list = [\n  # why\n]"),
]
CATALOGS = st.lists(st.sampled_from(TOML_LINES), max_size=8, unique=True).map("\n".join) | damaged(
    (PROJECT / CATALOG).read_bytes(), b"", b"\n", b"\r\n", b"[", b'"', b"#", b".", b"my-lib"
).map(lambda data: data.decode(errors="replace"))


def resolved(text):
    """Each library and plugin, with its version looked up."""
    catalog = tomllib.loads(text)
    found = {}
    for table in ("libraries", "plugins"):
        for key, entry in catalog.get(table, {}).items():
            version = entry.get("version") if isinstance(entry, dict) else None
            if isinstance(version, dict) and "ref" in version:
                entry["version"] = catalog.get("versions", {}).get(version["ref"])
            found[table, key.replace("_", "-")] = entry
    return found


@given(CATALOGS)
def test_any_catalog_is_refused_or_gains_the_library_and_keeps_the_others(text):
    # Gradle refuses two spellings of one alias.
    assume("my_lib" not in text or "my-lib" not in text)
    try:
        edited = declare(WANTED, {"build.gradle": "", CATALOG: text}, "build.gradle", CATALOG)[0][CATALOG]
    except ToolError:
        return
    before, after = resolved(text), resolved(edited)
    before.pop(("libraries", "my-lib"), None)
    assert "1.0" in json.dumps(after.pop(("libraries", "my-lib")))
    assert after == before
    assert edited.count("# why") == text.count("# why")
