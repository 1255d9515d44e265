from tests.harness import tool_call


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
