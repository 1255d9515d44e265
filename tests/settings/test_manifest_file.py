"""A toolbox's tools.json, as a file that people type."""

import pytest

from tests.text.json_wording import TRAILING_COMMA

TOOL = '{"tools": [{"name": "a", "module": "m",\n%s}]}'
PROFILE = '{"tools": [], "profiles": {"p": %s}}'
BAD_CAP = '"profiles.p.max_result_chars" must be a whole number from 0 up.'


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        (TOOL % '"toolset": "t",', f"line 2: {TRAILING_COMMA}"),
        (TOOL % '"name": "b"', 'line 2: "name" is given twice'),
        (TOOL % '"inputSchema": {"properties": {"n": {"default": NaN}}}', "line 2: NaN is not JSON"),
        (
            TOOL % '"annotations": {"readOnlyHint": "false"}',
            "tool 'a': \"annotations.readOnlyHint\" must be true or false",
        ),
        (TOOL % '"own_cap": 1', "tool 'a': \"own_cap\" must be true or false.\n"),
        (TOOL % '"inputSchema": {"required": ["n"]}', '"required" must list names from "properties"'),
        (
            TOOL % '"inputSchema": {"properties": {"n": {"enum": "a"}}}',
            '"inputSchema.properties.n.enum" must be a list',
        ),
        (
            TOOL % '"inputSchema": {"properties": {"n": {"minimum": "1"}}}',
            "the bounds of 'n' must be two numbers",
        ),
        (PROFILE % '{"tools": [], "max_result_chars": true}', BAD_CAP),
        (PROFILE % '{"tools": "core"}', '"profiles.p.tools" must be a list.'),
        (PROFILE % "{}", '"profiles.p.tools" must be given.'),
        (TOOL % '"inputSchema": {"type": "array"}', '"inputSchema.type" must be "object".'),
        ('{"tools": [7]}', "each tool must be an object."),
        (PROFILE % '{"tools": [], "max_result_chars": -1}', BAD_CAP),
        (PROFILE % '{"tools": [], "max_result_chars": 1e999}', BAD_CAP),
    ],
)
def test_a_slip_that_could_be_misread_stops_start_up_and_is_named(site, manifest, cause):
    (site.out / "tools.json").write_text(manifest)
    done = site.cli("--stdio", "--toolbox", site.out)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
