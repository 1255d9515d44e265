"""An MCP server that misbehaves on request. Its arguments are traits, such as `modern` or `noisy`.

It appends each message that it gets to `received.jsonl`, and serves `tools.json` if there is one.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

TRAITS = set(sys.argv[1:])
NAMES = [
    "echo",
    "reply",
    "about",
    "die",
    "freeze",
    "wait",
    "progress",
    "spawn",
    "grow",
    "ask",
    "refuse",
    "flood",
]
TOOLS = [{"name": name, "inputSchema": {"type": "object"}} for name in NAMES]
TOOLS[0]["annotations"] = {"readOnlyHint": True}
TOOLS[1]["annotations"] = {"readOnlyHint": "true"}
if Path("tools.json").exists():
    TOOLS = json.loads(Path("tools.json").read_text())


def send(**message):
    if "noisy" in TRAITS:
        os.write(2, b"chatter\n" * 30_000)
        os.write(1, b'Starting\xff\n\n[1]\n{"id": 1, "result": {}}\n{"jsonrpc": "2.0"}\n{"a": 1} loading...')
    print(json.dumps({"jsonrpc": "2.0", **message}), end="\r\n" if "noisy" in TRAITS else "\n", flush=True)


def text(value):
    return {"content": [{"type": "text", "text": json.dumps(value)}]}


def report(params):
    for step in range(1, params["arguments"]["steps"] + 1):
        time.sleep(params["arguments"].get("pause", 0))
        token = params["_meta"]["progressToken"]
        send(
            method="notifications/progress",
            params={"progressToken": token, "progress": step, "message": "on"},
        )
    return text("done")


def spawn(params):
    seconds = params["arguments"]["seconds"]
    subprocess.run(["sh", "-c", f"trap '' TERM HUP; setsid sleep {seconds} & sleep {seconds} &"], check=True)
    return text("spawned")


def grow(params):
    TOOLS.append({"name": "new"})
    send(method="notifications/tools/list_changed")
    return text("grown")


def ask(params):
    send(id="q", method=params["arguments"]["method"])
    return text(json.loads(sys.stdin.readline()))


def die(params):
    print("last words", file=sys.stderr, flush=True)
    os._exit(3)


def flood(params):
    while True:
        os.write(1, b"x" * 1_000_000)


CALLS = {
    "reply": lambda params: json.loads(params["arguments"]["result"]),
    "about": lambda params: text(
        {"pid": os.getpid(), "cwd": os.getcwd(), "env": dict(os.environ), "argv": sys.argv}
    ),
    "freeze": lambda params: time.sleep(1000),
    "wait": lambda params: None,
    "progress": report,
    **{function.__name__: function for function in (spawn, grow, ask, die, flood)},
}


def answer(method, params):
    """None for no answer. Raises LookupError for a JSON-RPC error."""
    if ("modern" in TRAITS) != ("io.modelcontextprotocol/protocolVersion" in params.get("_meta", {})):
        raise LookupError("wrong era")
    if method == "initialize":
        version = next((trait for trait in TRAITS if trait.startswith("20")), "2024-11-05")
        return {"protocolVersion": version, "capabilities": {"tools": {}}}
    if method == "tools/list":
        start = int(params.get("cursor", 0))
        return {"tools": TOOLS[start : start + 5]} | (
            {"nextCursor": str(start + 5)} if TOOLS[start + 5 :] else {}
        )
    if method != "tools/call":
        return {}
    if params["name"] == "refuse":
        raise LookupError("not today")
    return CALLS.get(params["name"], lambda _: text([params["name"], params["arguments"]]))(params)


def main():
    if "stubborn" in TRAITS:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    while "gated" in TRAITS and not Path("gate").exists():
        time.sleep(0.05)
    for line in iter(sys.stdin.readline, ""):
        with open("received.jsonl", "a") as received:
            received.write(line)
        request = json.loads(line)
        try:
            if "id" in request and (result := answer(request["method"], request["params"])) is not None:
                send(id=request["id"], result=result)
        except LookupError as error:
            send(id=request["id"], error={"code": -32602, "message": str(error)})
    if "stubborn" in TRAITS:
        time.sleep(1000)


main()
