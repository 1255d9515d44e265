import sys

from benchmarks.measure import Wire, medians, ratio
from tests.harness import MODERN, MODERN_META, ROOT, free_port, is_listening, tool_call, wait_until

ADD = tool_call("add", {"a": 1, "b": 2})


def serve(site, app):
    port = free_port()
    quiet = ["--log-level", "warning", "--no-access-log", "--no-proxy-headers", "--no-server-header"]
    site.spawn([sys.executable, "-m", "uvicorn", app, "--port", port, *quiet], ROOT, {})
    wait_until(lambda: is_listening(port))
    return f"http://127.0.0.1:{port}/mcp"


def run(site, options):
    urls = [
        site.http().url,
        serve(site, "benchmarks.bare_route:app"),
        serve(site, "benchmarks.sdk_server:app"),
    ]
    modern = tool_call("add", {"a": 1, "b": 2}, _meta=MODERN_META)
    headers = {"MCP-Protocol-Version": MODERN, "Mcp-Method": "tools/call", "Mcp-Name": "add"}
    wires = [*(Wire(url, ADD) for url in urls), Wire(urls[2], modern, headers)]
    assert all(b'"text":"3"' in wire() for wire in wires)
    ours, bare, *sdk = medians(*wires, rounds=5000, warm_up=500)
    yield ratio("Trivial call over HTTP", ours, "bare FastAPI route", bare, 1.3)
    yield ratio("Trivial call over HTTP", ours, "Python SDK, in its faster era", min(sdk), 0.9)
