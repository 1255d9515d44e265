"""The two profiles that people bring from other servers. Their names are a contract."""

import argparse

import pytest

from handyman.cli.commands import serve
from handyman.cli.main import add_shared_options, settings_from
from tests.bridge.helpers import enter_site
from tests.features.tool_search.helpers import OllamaDev

HANDYMAN = """
today add list_files read_file write_file append_to_file replace_in_file insert_after_marker search_files
delete_file remove_directory run_command web_search fetch_content md_to_pdf store_context query_context
clear_context add_project_alias list_projects add_project_change add_change_step list_project_changes
get_change_history search_project_changes store_issue query_issues get_issue_details update_issue_status
list_issues update_issue_project
"""
OLLAMADEV = """
list_workspace_files read_workspace_file write_workspace_file delete_workspace_file move_workspace_file
search_workspace get_file_outline find_symbol get_todos apply_file_patch git_status_diff git_commit_checkpoint
git_log run_gradle_tests run_gradle_test_command run_gradle_build run_lint run_ktlint run_detekt
run_ktlint_detekt run_instrumented_tests run_screenshot_tests run_pytest run_shell_command parse_test_results
parse_test_results_xml get_coverage_summary get_build_config add_gradle_dependency get_sandbox_status
create_sprint_task list_phase_artifacts read_phase_artifact update_phase_artifact evaluate_sprint_outcome
store_memory recall_memory list_memories clear_memory get_task_transcript ping describe_tools
suggest_next_action get_server_settings update_server_settings reset_server_settings cf_workspace_status
cf_list_workspace cf_read_workspace_file cf_write_workspace_file cf_exec_workspace cf_git_workspace
"""


@pytest.mark.parametrize(
    ("profile", "names", "number"),
    [("handyman", HANDYMAN, 31), ("ollamadev", OLLAMADEV, 52)],
    ids=["31", "52"],
)
def test_a_profile_lists_exactly_its_tools(web, profile, names, number):
    listed = OllamaDev(web, f"?tools={profile}").tools()
    assert sorted(listed) == sorted(names.split())
    assert len(listed) == number


def test_the_flag_serves_that_profile_and_nothing_else(site):
    web = site.http("--ollamadev")
    assert sorted(web.tools()) == sorted(OLLAMADEV.split())
    assert "error" in web.request("tools/call", {"name": "run_command", "arguments": {"command": "true"}})


@pytest.mark.parametrize(
    ("flags", "port", "tools"),
    [([], 5000, ("ollamadev",)), (["--port", "7"], 7, ("ollamadev",)), (["--tools", "git"], 5000, ("git",))],
)
def test_the_flag_means_port_5000_and_gives_way_only_to_other_flags(site, monkeypatch, flags, port, tools):
    enter_site(site, monkeypatch, MCP_PORT="1", MCP_TOOLS="core")
    parser = argparse.ArgumentParser()
    add_shared_options(parser)
    serve.configure(parser)
    settings = settings_from(parser.parse_args([*flags, "--ollamadev"]), None)
    assert (settings.port, settings.tools) == (port, tools)


def test_two_presets_are_refused_since_one_would_silently_undo_the_other(site):
    done = site.cli("--stdio", "--ollamadev", "--test")
    assert done.returncode == 2
    assert "not allowed with" in done.stderr
