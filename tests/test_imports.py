"""What is imported, and when. import-linter holds the layers; pyproject.toml has its contracts."""

import ast
import json
import re
import sys

import pytest

from tests.harness import ROOT, message


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_possessive_groups_are_left_to_the_regex_library():
    """`re` matches them wrongly in early releases of Python 3.11, such as Debian 12's."""
    for path in (ROOT / "handyman").rglob("*.py"):
        assert "re" not in imports(path) or not re.search(r"\)([*+?]|\{[\d,]+\})\+", path.read_text()), path


def test_a_stdio_server_lists_its_tools_without_the_libraries_that_are_slow_to_load(site):
    program = "import sys; from handyman.cli.main import main; main(['--stdio']); "
    program += "open('loaded', 'w').write(' '.join(sys.modules))"
    done = site.cli("-c", program, command=[sys.executable], stdin=json.dumps(message("tools/list")))
    assert "read_file" in done.stdout
    slow = {"fastapi", "uvicorn", "httpx", "weasyprint", "trafilatura", "tree_sitter", "numpy", "onnxruntime"}
    assert slow & set((site.out / "loaded").read_text().split()) == set()


@pytest.mark.parametrize("module", ["handyman", "main", "uvicorn main:app"])
def test_on_another_system_one_line_says_that_linux_is_needed(site, module):
    name, *arguments = module.split()
    program = f"import os, runpy; del os.O_PATH; runpy.run_module('{name}', run_name='__main__')"
    done = site.cli("-c", program, *arguments, command=[sys.executable], cwd=ROOT)
    assert (done.returncode, done.stderr) == (1, "handyman: it needs Linux. On Windows, run it in WSL2.\n")
