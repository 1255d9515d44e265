import os

from tests.harness import message, tool_call


def test_calls_on_one_path_that_are_sent_together_run_in_their_order(site, server):
    for number in range(30):
        path = "./a" if number % 2 else "a"
        server.send(tool_call("append_to_file", {"path": path, "content": f"{number}\n"}, number))
    assert server.ok("read_file", path="a").endswith("30|29\n[Lines 1-30 of 30.]")
    assert site.read("a").split() == [b"%d" % number for number in range(30)]


def test_they_keep_their_order_through_use_tool(site):
    server = site.stdio("--tools", "lean")
    for number in range(40):
        inner = {"name": "append_to_file", "arguments": {"path": "a", "content": f"{number}\n"}}
        server.send(tool_call("use_tool", inner, number))
    for number in range(40):
        server.receive(number)
    assert site.read("a").split() == [b"%d" % number for number in range(40)]


def test_a_cancelled_call_does_not_let_later_ones_overtake_earlier_ones(site):
    box = site.out / "box"
    (box / "tools").mkdir(parents=True)
    (box / "tools.json").write_text(
        '{"tools": [{"name": "hold", "toolset": "own", "module": "own",'
        '"annotations": {"openWorldHint": false},'
        '"inputSchema": {"type": "object", "properties": {"path": {"type": "string"}}}}]}'
    )
    (box / "tools/own.py").write_text(
        "import pathlib\ndef hold(path): return pathlib.Path('gate').read_text()"
    )
    os.mkfifo(site.out / "gate")
    server = site.stdio("--toolbox", box)
    server.send(tool_call("hold", {"path": "a"}, "hold"))
    with (site.out / "gate").open("w"):
        for word in ("first", "cancelled"):
            server.send(tool_call("append_to_file", {"path": "a", "content": f"{word}\n"}, word))
        server.send(message("notifications/cancelled", {"requestId": "cancelled"}, None))
        server.request("ping")
        server.send(tool_call("append_to_file", {"path": "a", "content": "last\n"}, "last"))
        server.ok("append_to_file", path="b", content="Other files do not wait.")
    server.receive("first")
    server.receive("last")
    assert site.read("a").split() == [b"first", b"last"]
