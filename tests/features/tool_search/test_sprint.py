"""One sprint, from an empty backlog to its retrospective, as the OllamaDev app drives it.

Files, git, the sandbox and pytest are real. The model that gives advice plays a script.
"""

import json

from tests.environments import give_pytest
from tests.features.tool_search.helpers import PHASES, OllamaDev, calls_in, suggestion
from tests.harness import looks_failed

PROJECT = {
    ".gitignore": ".venv/\n__pycache__/\n.pytest_cache/\n",
    "prices.py": "def total(prices):\n    # TODO: discounts\n    return sum(prices)\n",
    "test_prices.py": "from prices import total\n\n\ndef test_sum():\n    assert total([1, 2]) == 3\n",
}
NEW_TEST = "from prices import total\n\n\ndef test_discount():\n    assert total([10], discount=3) == 7\n"
PATCH = """@@
-def total(prices):
-    # TODO: discounts
-    return sum(prices)
+def total(prices, discount=0):
+    return sum(prices) - discount
"""


def test_a_project_goes_through_all_six_phases(site, model):
    for path, content in PROJECT.items():
        site.write(path, content)
    site.git("init", "-q")
    site.git("add", ".")
    site.git("commit", "-qm", "Start")
    web = site.http("--ollamadev", MCP_TOKEN="the-phones-token", **give_pytest(site), **model.variables)
    app = OllamaDev(web, token="the-phones-token")
    listed, meant = app.tools(), set()

    def enter(phase):
        meant.clear()
        catalogue = app.says(f'MCP_CALL: describe_tools | {{"category": "{phase}"}}')
        meant.update(name for name, _ in calls_in(catalogue.text))

    def call(tool, /, *, red=False, **arguments):
        """The model fills in the app's example, and leaves its blanks where it has nothing to say."""
        assert tool in meant
        blanks = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": []}
        first = list(listed[tool]["inputSchema"]["properties"].items())[:4]
        example = {name: blanks[rule["type"]] for name, rule in first}
        answer = app.says(f"MCP_CALL: {tool} | {json.dumps(example | arguments)}")
        assert looks_failed(answer.result) == red, answer.text
        return answer.text

    def conclude(phase, content):
        call("update_phase_artifact", cycle_id=1, phase=phase.upper(), content=content)

    enter("discovery")
    assert "prices.py" in call("list_workspace_files")
    assert "prices.py:2:" in call("get_todos")
    model.plays(suggestion("find_symbol", name="total"))
    advice = json.loads(call("suggest_next_action", goal="Find the function total", phase="DISCOVERY"))
    assert "prices.py:1:def total" in call(advice["tool_name"], **advice["arguments"])
    call("create_sprint_task", title="Discounts", description="REQ-1: A discount lowers the total.")
    conclude("discovery", "A discount lowers the total.\n\nREQ-1: Subtract it.\n")

    enter("design")
    assert "REQ-1" in call("read_phase_artifact", cycle_id=1, phase="discovery")
    assert "1: def total(prices)" in call("get_file_outline", path="prices.py")
    call("store_memory", key="discount", value="An amount, not a rate")
    conclude("design", "REQ-1: total takes a discount.\n")

    enter("implementation")
    assert "An amount" in call("recall_memory", key="discount")
    call("write_workspace_file", path="test_discount.py", content=NEW_TEST)
    assert "test_discount" in call("run_pytest", red=True)
    call("apply_file_patch", path="prices.py", patch=PATCH)
    conclude("implementation", "REQ-1: done in prices.py.\n")

    enter("verification")
    verdict = json.loads(call("run_pytest"))
    assert (verdict["status"], verdict["passed"]) == ("PASSED", 2)
    call("run_shell_command", command="sleep 4")
    assert app.streamed, "the app gives up on a silent call"
    conclude("verification", "A discount lowers the total.\n\nREQ-1: PASS\n")
    outcome = json.loads(call("evaluate_sprint_outcome", cycle_id=1, phase="verification"))
    assert outcome["goalMet"]

    enter("integration")
    assert "+    return sum(prices) - discount" in call("git_status_diff")
    conclude("integration", "REQ-1: committed.\n")
    call(outcome["recommendedNextTool"], message="Add discounts")
    assert site.git("status", "--porcelain") == ""

    enter("retrospective")
    assert "Add discounts" in call("git_log")
    conclude("retrospective", "REQ-1: the test came first.\n")
    artifacts = call("list_phase_artifacts", cycle_id=1)
    assert sorted(PHASES, key=lambda phase: artifacts.index(f"sprint-1-{phase}.md")) == PHASES
    assert "### Tier 5 — Discounts\n**Priority:** medium" in site.git("show", "HEAD:agent-os/backlog.md")
