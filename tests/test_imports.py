"""What is imported, and when. import-linter holds the layers; pyproject.toml has its contracts."""

import ast
import json
import re
import sys
from pathlib import Path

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


def test_a_stdio_server_lists_its_tools_with_the_standard_library_alone(site):
    program = "import sys; from handyman.cli.main import main; main(['--stdio']); "
    program += "open('loaded', 'w').write(' '.join(sys.modules))"
    site.cli("-c", program, command=[sys.executable], stdin=json.dumps(message("tools/list")))
    loaded = {name.split(".")[0] for name in (site.out / "loaded").read_text().split() if name[0] != "_"}
    assert loaded - sys.stdlib_module_names - {"sitecustomize"} == {"handyman"}


def test_an_http_server_loads_fastapi_only_for_a_route_that_needs_it(web):
    def has_pydantic():
        return "pydantic" in Path(f"/proc/{web.process.pid}/maps").read_text()

    assert web.ok("add", a=1, b=2) == "3"
    assert not has_pydantic()
    assert web.http.get(f"{web.origin}/health").json()["status"] == "ok"
    assert has_pydantic()
