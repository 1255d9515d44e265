"""Jobs that are typed into, awaited and handed off, and the list of all running commands."""

import json
import re
import subprocess

import pytest

from tests.environments import give_pytest
from tests.harness import (
    ROOT,
    Answer,
    free_port,
    looks_failed,
    open_request,
    processes_with,
    tool_call,
    unique_seconds,
    wait_until,
)

UNTIL_GO = "until [ -e go ]; do sleep .05; done"
SLOW_TEST = "import os, time\ndef test_a():\n    while not os.path.exists('go'): time.sleep(.05)\n"


def job_in(answer):
    return re.match(r"Job: (\w+)\n", answer)[1]


class Dialogue:
    """An interactive job. On a busy machine a reply may come after its call, so it is also awaited."""

    def __init__(self, server, command, prompt):
        self.server = server
        first = server.ok("run_command", command=command, interactive=True)
        self.id = job_in(first)
        self.first = self._until(first, prompt)

    def say(self, line, expected):
        return self._until(self.server.ok("send_to_job", job_id=self.id, input=line), expected)

    def _until(self, answer, expected):
        if expected not in answer:
            answer += self.server.ok("get_job", job_id=self.id, wait_for=expected, wait_seconds=100)
        assert expected in answer.replace(f"'{expected}' is not", "")
        return answer


@pytest.mark.parametrize("sandbox", ["on", "off"])
def test_a_python_repl_answers_and_survives_ctrl_c(site, sandbox):
    repl = Dialogue(site.stdio(MCP_SANDBOX=sandbox), "python3 -q", ">>>")
    assert "send_to_job" in repl.first
    repl.say("def f():\n    return 'é' * 3\n\nf()", "ééé")
    repl.say("print('a' * 3); __import__('time').sleep(200)", "aaa")
    repl.say("^C", "KeyboardInterrupt")
    repl.say("f() + '!'", "ééé!")
    repl.say("^D", "Exit code: 0")
    assert "has ended" in repl.server.fails("send_to_job", job_id=repl.id, input="1")


def test_send_to_job_returns_the_reply_itself(server):
    job = Dialogue(server, "while read -p 'name? ' x; do echo \"hi [$x]\"; done", "name?").id
    assert server.ok("send_to_job", job_id=job, input=" none").endswith("stdout:\n none\nhi [none]\nname?")
    assert "hi []" in server.ok("send_to_job", job_id=job, input="")
    assert "hi [7]" in server.ok("send_to_job", job_id=job, input=7)
    assert "not in" not in server.ok("get_job", job_id=job, wait_for="name?", wait_seconds=100)
    assert "nothing was typed" in server.fails("send_to_job", job_id=job, input="x" * 5000)


def test_pdb_shows_a_variable(site, server):
    site.write("a.py", "total = 6 * 7\nbreakpoint()\nprint('end')\n")
    debugger = Dialogue(server, "python3 a.py", "(Pdb)")
    debugger.say("p total", "42")
    debugger.say("c", "Exit code: 0")


@pytest.mark.parametrize("sandbox", ["on", "off"])
def test_stopping_an_interactive_job_ends_its_processes(site, sandbox):
    seconds = unique_seconds()
    job = Dialogue(site.stdio(MCP_SANDBOX=sandbox), f"printf 'at ' >/dev/tty; sleep {seconds}; :", "at")
    wait_until(lambda: processes_with(seconds))
    job.server.ok("stop_job", job_id=job.id)
    wait_until(lambda: not processes_with(seconds))


def test_a_program_that_does_not_read_cannot_stall_the_server(server):
    command = "stty raw -echo; while printf '>'; do sleep .4; done"
    job = Dialogue(server, command, ">").id
    refused = wait_until(
        lambda: (a := server.call("send_to_job", job_id=job, input="x" * 3900)).is_error and a
    )
    assert "not reading" in refused.text


def test_an_ordinary_job_has_no_input(server):
    job = job_in(
        server.ok("run_command", command="cat; test -t 1 || echo closed; sleep 200", background=True)
    )
    assert "closed" in server.ok("get_job", job_id=job, wait_for="closed", wait_seconds=100)
    assert "interactive=true" in server.fails("send_to_job", job_id=job, input="x")


def test_wait_for_returns_at_the_text_the_end_or_the_deadline(site, server):
    command = rf"sleep .3; printf 'Lis\033[1m'; sleep .2; echo tening; {UNTIL_GO}"
    job = job_in(server.ok("run_command", command=command, background=True))
    answer = server.ok("get_job", job_id=job, wait_for="listening")
    assert re.fullmatch(r"Job: \w+\nRunning.*\nstdout:\nListening", answer)
    again = server.ok("get_job", job_id=job, wait_for="Listening", wait_seconds=0.1)
    assert again.endswith("'Listening' is not in the new output.")
    site.write("go", "")
    assert "Exit code: 0" in server.ok("get_job", job_id=job, wait_for="never", wait_seconds=3000)


def test_a_jobs_output_keeps_the_order_of_writing(server, small):
    command = "for n in $(seq 200); do echo $n >&$((n % 2 + 1)); done"
    expected = "stdout:\n" + "\n".join(map(str, range(1, 201)))
    job = job_in(server.ok("run_command", command=command, background=True))
    assert server.ok("get_job", job_id=job, wait_seconds=100).endswith(expected)
    assert small.ok("run_command", command=command).endswith(
        f"{expected}\nIf that was all, tell the user the result."
    )


def test_finished_jobs_are_forgotten_in_order_of_ending(site, server):
    long = job_in(server.ok("run_command", command=UNTIL_GO, background=True))
    short = []
    for _ in range(32):
        short.append(job_in(server.ok("run_command", command="true", background=True)))
        server.ok("get_job", job_id=short[-1], wait_seconds=100)
    site.write("go", "")
    server.ok("get_job", job_id=long, wait_seconds=100)
    server.ok("run_command", command="true")
    assert re.findall(r"(?m)^\w+", server.ok("get_job")) == [long, *short[1:]]


def test_the_commands_of_clients_that_hung_up_are_listed_and_can_be_stopped(web):
    seconds = unique_seconds()
    call = tool_call("run_command", {"command": f"sleep {seconds}; :"})
    connections = [open_request(web, call, {}) for _ in range(8)]
    wait_until(lambda: len(processes_with(seconds)) == 8)
    for connection in connections:
        connection.close()
    assert "get_job" in web.fails("run_command", command="true")
    jobs = re.findall(r"(?m)^(\w+): sleep .* Running", web.ok("get_job"))
    assert len(jobs) == 8
    for job in jobs:
        web.ok("stop_job", job_id=job)
    assert (processes_with(seconds), web.ok("get_job")) == ([], "No jobs.")
    web.ok("run_command", command="true")


def test_a_stopped_foreground_command_tells_its_caller(server):
    server.send(tool_call("run_command", {"command": "echo so far; sleep 200"}, 1))
    job = wait_until(lambda: re.match(r"(\w+): ", server.ok("get_job")))[1]
    server.ok("get_job", job_id=job, wait_for="so far")
    server.ok("stop_job", job_id=job)
    assert Answer(server.receive(1)["result"]).text == "Stopped.\nstdout:\nso far"


def test_a_command_that_did_not_start_leaves_no_job(server):
    server.fails("run_command", command="ls", cwd="nowhere", interactive=True)
    assert server.ok("get_job") == "No jobs."


def test_a_slow_command_goes_on_as_a_job(site):
    server = site.stdio("--tools", "core", MCP_HAND_OFF_SECONDS=1)
    answer = server.call("run_command", command=f"{UNTIL_GO}; echo built; exit 3")
    job = job_in(answer.text)
    assert not looks_failed(answer.result)
    assert answer.text.endswith(f"call get_job with job_id {job}.")
    # A wait must not outlive the client either.
    assert server.ok("get_job", job_id=job, wait_seconds=3000).endswith(f"job_id {job}.")
    site.write("go", "")
    end = wait_until(lambda: (a := server.call("get_job", job_id=job)).is_error and a)
    assert end.text == f"Job: {job}\nExit code: 3\nstdout:\nbuilt\nCreated go (edit 1)."


@pytest.mark.parametrize(
    "line",
    ["Listening on http://127.0.0.1:8642", "Local: http://localhost:8642/", "Serving on port 8642"],
)
def test_a_server_is_handed_off_once_it_says_where_it_listens(site, line):
    server = site.stdio("--tools", "small", MCP_HAND_OFF_SECONDS=3000)
    answer = server.ok("run_command", command=f"echo '{line}'; {UNTIL_GO}")
    assert 'command="curl -fsS localhost:8642".' in server.ok("search_files", query="What does it show?")
    assert 'command="curl -fsS localhost:8642".' in server.ok(
        "get_job", job_id=job_in(answer), wait_seconds=0
    )
    assert server.ok("stop_job", job_id=job_in(answer)).startswith("Stopped")


@pytest.mark.parametrize("network", ["on", "internet"])
@pytest.mark.parametrize("banner", ["", "echo Ready; "])
def test_a_server_that_names_no_port_is_handed_off_with_its_port(site, network, banner):
    server = site.stdio("--tools", "small", MCP_HAND_OFF_SECONDS=3000, MCP_SANDBOX_NETWORK=network)
    port = free_port()
    site.write("index.html", "It is up.")
    server.ok("run_command", command=f"{banner}python3 -m http.server -b 127.0.0.1 {port} >/dev/null 2>&1")
    assert f'command="curl -fsS localhost:{port}".' in server.ok("search_files", query="What does it show?")
    assert "It is up." in server.ok("run_command", command=f"curl -fsS localhost:{port}")


def test_a_command_that_ends_in_an_ampersand_gets_the_call_without_it(small, server):
    assert 'again with command="sleep 200".' in small.ok("run_command", command="nohup sleep 200 &")
    assert "again with" not in small.ok("run_command", command="touch a; sleep 200 &")
    assert "again with" not in server.ok("run_command", command="sleep 200 &")


def test_a_command_that_was_handed_off_keeps_its_own_timeout(site):
    server = site.stdio(MCP_HAND_OFF_SECONDS=0.1)
    job = job_in(server.ok("run_command", command="sleep 200", timeout=2))
    wait_until(lambda: "Timed out" in server.call("get_job", job_id=job).text)


@pytest.mark.parametrize(("tool", "verdict"), [("run_pytest", '"PASSED"'), ("run_gradle_build", "PASSED (")])
def test_tests_and_builds_are_handed_off_with_their_verdict(site, tool, verdict):
    site.write("test_a.py", SLOW_TEST)
    site.write("gradlew", f"#!/bin/sh\n{UNTIL_GO}; echo BUILD SUCCESSFUL").chmod(0o755)
    site.write("app/build.gradle", "")
    server = site.stdio("--tools", "ollamadev", MCP_HAND_OFF_SECONDS=0.5, **give_pytest(site))
    job = job_in(server.ok(tool))
    site.write("go", "")
    wait_until(lambda: verdict in server.ok("get_job", job_id=job))


@pytest.mark.parametrize(
    ("flags", "query", "offered"),
    [
        ([], "tools=small", True),
        ([], "tools=small&hand_off=0", False),
        ([], "tools=handyman", False),
        ([], "tools=handyman&hand_off=50", True),
        ([], "tools=web&hand_off=50", False),
        (["--tools", "core"], "hand_off=50", True),
        (["--tools", "small"], "", True),
        (["--tools", "small", "--read-only"], "", False),
    ],
)
def test_the_job_tools_are_on_offer_wherever_a_call_may_be_handed_off(site, flags, query, offered):
    web = site.http(*flags)
    web.url += f"?{query}"
    assert {name for name in web.tools() if "job" in name} == ({"get_job", "stop_job"} if offered else set())


def test_the_urls_hand_off_reaches_through_use_tool(site):
    web = site.http("--tools", "lean")
    web.url += "?hand_off=0.2"
    job = job_in(web.ok("use_tool", name="run_command", arguments={"command": "sleep 200"}))
    assert "Stopped" in web.ok("use_tool", name="stop_job", arguments={"job_id": job})


@pytest.mark.parametrize("given", ["soon", "-1", "nan"])
def test_a_bad_hand_off_names_its_cause(site, web, given):
    web.url += f"?hand_off={given}"
    assert "?hand_off= must be a number of seconds" in web.request("tools/list")["error"]["message"]
    assert "MCP_HAND_OFF_SECONDS" in site.cli("--stdio", MCP_HAND_OFF_SECONDS=given).stderr


def test_interactive_is_offered_only_beside_send_to_job(site):
    def parameters(tools):
        return site.stdio("--tools", tools).tools()["run_command"]["inputSchema"]["properties"]

    assert "interactive" not in parameters("core,get_job")
    assert "interactive" in parameters("standard")


@pytest.mark.live
def test_a_node_project_is_made_and_its_dev_server_is_started_queried_and_stopped(site):
    node = ROOT / ".tools/node"
    variables = {"PATH": f"{node}/bin:/usr/bin:/bin", "MCP_SANDBOX_READ": node.resolve()}
    server = site.stdio(MCP_SANDBOX_NETWORK="on", **variables)
    init = Dialogue(server, "npm init --no-update-notifier", "package name:")
    init.say("shop", "version:")
    init.say("2.0.0", "description:")
    init.say("A café", "entry point:")
    for prompt in ("test command:", "git repository:", "keywords:", "author:", "license:"):
        init.say("", prompt)
    wait_until(lambda: "Exit code: 0" in server.call("send_to_job", job_id=init.id, input="").text, 60)
    made = json.loads(site.read("package.json"))
    assert (made["name"], made["version"], made["description"]) == ("shop", "2.0.0", "A café")

    serve = """const server = require("http").createServer((_, reply) => reply.end("open for business"));
        server.listen(0, "127.0.0.1", () => console.log("Listening on", server.address().port));"""
    server.ok("write_file", path="server.js", content=serve)
    job = job_in(server.ok("run_command", command="npm start --no-update-notifier", background=True))
    port = re.search(r"Listening on (\d+)", server.ok("get_job", job_id=job, wait_for="Listening on"))[1]
    query = f"curl -sS --noproxy '*' http://127.0.0.1:{port}"
    assert "open for business" in server.ok("run_command", command=query)
    server.ok("stop_job", job_id=job)
    server.fails("run_command", command=query)

    repl = Dialogue(server, "node", ">")
    repl.say("require('./package.json').name.toUpperCase()", "SHOP")
    repl.say(".exit", "Exit code: 0")


@pytest.mark.live
def test_the_typescript_sdk_gets_the_verdict_of_a_build_that_outlasts_its_timeout(web):
    script = """
        import { Client } from "@modelcontextprotocol/sdk/client/index.js";
        import * as http from "@modelcontextprotocol/sdk/client/streamableHttp.js";
        const client = new Client({ name: "test", version: "0" });
        await client.connect(new http.StreamableHTTPClientTransport(new URL(process.argv[1])));
        const call = async (name, given) =>
            (await client.callTool({ name, arguments: given })).content.map((b) => b.text).join("\\n");
        const first = await call("run_command", { command: "sleep 70; echo BUILD SUCCESSFUL" });
        console.log(await call("get_job", { job_id: first.match(/get_job with job_id (\\w+)/)[1] }));
        await client.close();
    """
    command = [ROOT / ".tools/node/bin/node", "--input-type=module", "-e", script, f"{web.url}?tools=small"]
    done = subprocess.run(command, cwd=ROOT / ".tools/typescript-client", capture_output=True, check=True)
    assert done.stdout.decode().endswith("Exit code: 0\nstdout:\nBUILD SUCCESSFUL\n")
