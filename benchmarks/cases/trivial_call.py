import sys

from benchmarks.measure import Wire, medians, ratio
from tests.harness import ROOT, free_port, is_listening, tool_call, wait_until

ADD = tool_call("add", {"a": 1, "b": 2})


def serve(site, app):
    port = free_port()
    quiet = ["--log-level", "warning", "--no-access-log", "--no-proxy-headers", "--no-server-header"]
    site.spawn([sys.executable, "-m", "uvicorn", app, "--port", port, *quiet], ROOT, {})
    wait_until(lambda: is_listening(port))
    return f"http://127.0.0.1:{port}/mcp"


def run(site, options):
    wires = [Wire(url, ADD) for url in (site.http().url, serve(site, "benchmarks.bare_route:app"))]
    assert all(b'"text":"3"' in wire() for wire in wires)
    ours, bare = medians(*wires, rounds=5000, warm_up=500)
    yield ratio("Trivial call over HTTP", ours, "bare FastAPI route", bare, 1.25)
