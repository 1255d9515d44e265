import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handyman.features.guards.artefacts import artefact
from handyman.text.clip import clip_middle, clip_text
from handyman.text.paging import page

CODE = (
    "import os\n\n\ndef one():\n    return 1\n\n\ndef two():\n    return 2\n\n\ndef three():\n    return 3\n"
)
LIST = "milk\neggs\nbread\n"
DIFF = "--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,2 @@\n-import os\n+import sys\n"
BLOCK = "a.py\n<<<<<<< SEARCH\nimport os\n=======\nimport sys\n>>>>>>> REPLACE\n"


def numbered(text, style):
    return "".join(style.format(n) + line for n, line in enumerate(text.splitlines(True), 1))


@pytest.mark.parametrize("style", ["{}|", "{:6}\t", "{}\t", "{}: ", "{:3}: ", "{:6}→", "{:2} | ", "L{}: "])
@pytest.mark.parametrize("before", ["", CODE])
def test_numbered_code(style, before):
    assert artefact("a.py", before, numbered(CODE.replace("2", "5"), style)).startswith("has line numbers")


@pytest.mark.parametrize(
    ("path", "before", "after", "said"),
    [
        ("a.py", "", "1|x = 1\n2|y = 5", "has line numbers such as `1|`, which are not part of the file"),
        ("a.py", CODE, CODE.replace("    return 2", "9|    return 5"), "`9|`"),
        ("a.py", CODE, CODE + "14|x = 1\n15|y = 2\n", "`14|`"),
        ("a.py", CODE, numbered(CODE, "{} "), "line numbers"),
        ("list.txt", LIST, numbered(LIST + "tea\n", "{}: "), "`1:`"),
        ("a.csv", "a,b\n1,2\n", "1|a,b\n2|1,2\n3|3,4\n", "`1|`"),
        ("a.yaml", "a: 1\nb: 2\n", "1: a: 1\n2: b: 3\n", "`1:`"),
        ("a.md", "", "1: # Title\n2: \n3: Text\n", "`1:`"),
        ("a.py", CODE, CODE + "[Lines 1-13 of 13.]", "`[Lines 1-13 of 13.]`"),
        ("a.py", CODE, "[Partial: this is not the whole file.]\nimport os\n", "`[Partial: this"),
        (
            "a.py",
            "",
            '"""Cut here\n[Partial. Lines 1-1 of 9. Continue with line_start=2.]\n',
            "tool's remark",
        ),
        ("a.txt", LIST, LIST + "[Read as cp1252. If that looks wrong, set encoding.]", "tool's remark"),
        ("a.txt", "", page(LIST * 99, 0, 300), "`[Characters 0-"),
        ("a.txt", "", clip_text(LIST * 99, 300), "`[Cut: "),
        ("a.txt", "", clip_middle(LIST * 99, "", 0, 300), "characters cut"),
        ("a.py", "", f"```python\n{CODE}```\n", "has a code fence (```), which is not part of the file"),
        ("a.py", CODE, f"```python\r\n{CODE}```\r\n", "code fence"),
        ("a.py", CODE, f"Here is the updated file:\n\n```python\n{CODE}```\n\nI changed it.", "chat around"),
        ("a.py", "", f"**a.py**\n```\n{CODE}```", "code fence"),
        ("a.py", "", f"```python\n{CODE}", "code fence"),
        ("a.py", CODE, CODE + "x = 1\n```\n", "code fence"),
        ("a.py", CODE, CODE.replace("    return 2", "```python\n    return 5\n```"), "code fence"),
        ("Makefile", "", "```make\nall:\n\tcc a.c\n```\n", "code fence"),
        ("list.txt", LIST, f"Sure, here it is:\n```\n{LIST}```\nAnything else?", "code fence"),
        ("a.md", "", "```markdown\n# Title\n\n```sh\nls\n```\n```\n", "code fence"),
        ("a.md", "# T\n```\nls\n```\n", "```markdown\n# T\n```\nls\n```\n```\n", "code fence"),
        ("a.py", CODE, DIFF, "is a patch (it has `+++ b/a.py`), not the file's own text"),
        ("a.py", CODE, CODE + "@@ ... @@\n-a\n+b\n", "is a patch"),
        ("a.py", CODE, BLOCK, "`<<<<<<< SEARCH`"),
        ("a.md", LIST, "*** Begin Patch\n*** Update File: a.md\n", "is a patch"),
        (
            "a.py",
            "",
            CODE + "</parameter>\n",
            "has the chat tag `</parameter>`, which is not part of the file",
        ),
        ("a.py", CODE, CODE.replace("return 2", "return 5</tool_call>"), "`</tool_call>`"),
        ("a.md", "", "<think>\nHm.\n</think>\n# Title\n", "`<think>`"),
        ("a.txt", LIST, LIST + "tea<|im_end|>", "`<|im_end|>`"),
        ("a.py", CODE, CODE.replace("\n", "\\n"), "is one line with `\\n` written out"),
        ("a.json", "", '{\\n  \\"a\\": 1\\n}', "is one line"),
        ("a.py", CODE, CODE + 'def four():\\n    return "4"\\n', "is one line"),
        ("list.txt", LIST, "milk\\neggs\\ntea", "is one line"),
        ("a.py", CODE, "", "is empty, but the file had 13 lines"),
        ("a.py", CODE, " \n\n", "is empty"),
    ],
)
def test_an_artefact_is_named(path, before, after, said):
    assert said in artefact(path, before, after)


@pytest.mark.parametrize(
    "mark",
    [
        "# ... rest of the code unchanged ...",
        "// existing code here",
        "<!-- ... -->",
        "[rest of file]",
        "    ...",
        "/* ... other methods ... */",
        "{/* … */}",
        "# (the rest of the file remains the same)",
        "# Remaining functions omitted for brevity",
        "... existing code ...",
    ],
)
def test_a_placeholder_counts_only_when_lines_went(mark):
    after = f"def one():\n    return 5\n{mark}\n"
    assert artefact("a.py", CODE, after) == f"has `{mark.strip()}` in place of 6 lines that the file had"
    assert artefact("a.py", "", after) == ""
    assert artefact("a.py", CODE, f"{CODE}{mark}\n") == ""
    assert artefact("a.py", f"{CODE}{mark}\n", after) == ""


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("list.md", LIST, numbered(LIST, "{}. ")),
        ("list.txt", LIST, numbered(LIST, "{}) ")),
        ("steps.txt", "", numbered(LIST, "{}: ")),
        ("a.tsv", "", numbered(LIST, "{}\t")),
        ("a.txt", "", numbered(LIST, "{}\t")),
        ("a.tsv", "name\nAnn\nBo\n", "id\tname\n1\tAnn\n2\tBo\n"),
        ("a.txt", "", "1|Ann|30\n2|Bo|25\n"),
        ("a.md", "", "id | name\n---|---\n1 | Ann\n2 | Bo\n3 | Cy\n"),
        ("a.txt", "1|Ann\n2|Bo\n", "1|Ann\n2|Bo\n3|Cy\n"),
        ("a.yaml", "", "1: one\n2: two\n3: three\n"),
        ("a.py", "a = {\n}\n", "a = {\n    2: 'b',\n    3: 'c',\n}\n"),
        ("a.md", LIST, LIST + "```python\nx = 1\n```\n"),
        ("a.md", "", "```sh\nls\n```\n"),
        ("a.md", LIST, LIST + "```markdown\n# Title\n```\n"),
        ("a.md", "", f"Apply this:\n```diff\n{DIFF}```\n"),
        ("a.md", "", "It ends with:\n```\n[Lines 1-2 of 9.]\n```\n"),
        ("README", "", "Install it:\n```\nmake\n```\n"),
        ("a.py", '"""Use:\n"""\n', '"""Use:\n```python\nx = 1\n```\n"""\n'),
        ("a.py", "", f'PATCH = """\n{DIFF}"""\n'),
        ("a.yaml", "body: |\n  Text\n", "body: |\n  Text\n  ```\n  ls\n  ```\n"),
        ("fix.patch", "", DIFF),
        ("a.xml", "", "<parameter>\n  <name>a</name>\n</parameter>\n"),
        ("chat.jinja", "", "<|im_start|>user\n{{ text }}<|im_end|>\n"),
        ("a.py", "", 'END = "<|im_end|>"\n# It follows </think>\n'),
        ("a.py", "", 'print("a\\nb\\nc")\n'),
        ("a.js", "", "s.replace(/\\n\\n/g, x).split(/\\n/)\n"),
        ("a.bat", "", "cd C:\\new\\notes\\old\n"),
        ("a.py", CODE, CODE + "# Split at \\n or \\r\\n.\n"),
        ("a.js", CODE, "const {\n  ...rest\n} = props;\n"),
        ("a.pyi", CODE, "def one():\n    ...\n"),
        ("a.py", CODE, "# The rest of the file is read lazily.\nx = 1\n"),
        ("a.md", CODE, "# Existing code\n"),
        ("a.py", CODE, CODE.replace("    return 2", "    # Other cases are unchanged.\n    return 5")),
        ("__init__.py", "", ""),
        ("a.txt", "\n", ""),
    ],
)
def test_meant_content_passes(path, before, after):
    assert artefact(path, before, after) == ""


def test_a_quotation_does_not_make_a_success_look_like_a_failure():
    said = artefact("a.py", CODE, "import os\n# ... existing error handling ...\n")
    assert said == "has a mark on line 2 in place of 6 lines that the file had"


PIECES = [
    "\n",
    "\r\n",
    " ",
    "1|",
    "2|",
    "```",
    "# ...",
    "\\n",
    '"',
    "<think>",
    "@@ -1 @@",
    "x",
    "error",
    "\ufeff",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=20).map("".join)


@given(st.sampled_from(["a.py", "a.md", "a.txt", "a.tsv", ".env"]), TEXTS, TEXTS)
def test_any_text_gets_one_calm_line_and_old_text_never_counts(path, before, after):
    assert not re.search("\n|error", artefact(path, before, after))
    assert artefact(path, after, after) == ""
    assert artefact(path, after + "\n", after + "\nplain words\n") == ""


@pytest.mark.parametrize("piece", [" ", "`", "1", "#", '"\\n', "<|", "A b", "1|x\n", "# ...\n", "<<a\n"])
def test_a_huge_repetitive_text_is_judged(piece):
    """Quadratic work would run into the suite's timeout."""
    assert len(artefact("a.py", CODE, piece * 300_000 + "x\n[Lines 1-2 of 3.]\nx")) < 200
