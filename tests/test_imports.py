"""Imports run one way, and what is heavy loads on first use."""

import ast
import json
import re
import sys
from graphlib import TopologicalSorter
from pathlib import Path

from tests.harness import ROOT, message

# A package may import those before it, and none after it. All that are not named are engine services.
ABOVE_THE_ENGINE = [
    *("toolbox", "client", "registry", "protocol", "bridge", "advice", "devins"),
    *("connect", "doctor", "dashboard", "transport", "cli"),
]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def package_graph():
    graph = {}
    for path in (ROOT / "handyman").rglob("*.py"):
        name = path.relative_to(ROOT / "handyman").parts[0].removesuffix(".py")
        used = {target.split(".")[1] for target in imports(path) if target.startswith("handyman.")}
        graph.setdefault(name, set()).update(used - {name, "__version__"})
    return graph


def test_the_packages_have_no_cycle_and_the_engine_knows_nothing_above_it():
    graph = package_graph()
    assert set(TopologicalSorter(graph).static_order()) == set(graph)
    rank = {name: number for number, name in enumerate([*ABOVE_THE_ENGINE, "__main__"], 1)}
    assert [(a, b) for a, used in graph.items() for b in used if rank.get(b, 0) > rank.get(a, 0)] == []


def test_nothing_imports_a_toolbox_the_checkouts_files_or_the_sdk():
    for path in [*(ROOT / "handyman").rglob("*.py"), *(ROOT / "tools").glob("*.py")]:
        assert not {name.split(".")[0] for name in imports(path)} & {"tools", "config", "main", "mcp"}, path


def test_possessive_groups_are_left_to_the_regex_library():
    """`re` matches them wrongly in early releases of Python 3.11, such as Debian 12's."""
    for path in (ROOT / "handyman").rglob("*.py"):
        assert "re" not in imports(path) or not re.search(r"\)([*+?]|\{[\d,]+\})\+", path.read_text()), path


def test_the_protocol_knows_no_web_framework():
    for path in (ROOT / "handyman/server/protocol").glob("*.py"):
        assert not {name.split(".")[0] for name in imports(path)} & {"fastapi", "starlette", "uvicorn"}, path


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
