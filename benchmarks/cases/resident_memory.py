import statistics

from benchmarks.measure import Row, Wire
from tests.harness import tool_call

# Each with its share of 100 calls. The same files and notes are used throughout, so no growth is the data's.
MIX = [
    (40, "add", {"a": 1, "b": 2}),
    (25, "read_file", {"path": "a.py"}),
    (5, "read_file", {"file_path": "a.py", "line_start": "5"}),
    (8, "list_files", {"recursive": True}),
    (8, "query_context", {"keyword": "Which cache did we pick?"}),
    (4, "read_file", {"path": "missing.py"}),
    (2, "store_context", {"key": "cache", "content": "We picked SQLite for the cache."}),
    (2, "store_context", {"key": "cache", "content": "We picked files for the cache."}),
    (2, "search_files", {"query": "value"}),
    (1, "replace_in_file", {"path": "a.py", "old_text": "first", "new_text": "second"}),
    (1, "replace_in_file", {"path": "a.py", "old_text": "second", "new_text": "first"}),
    (2, "run_command", {"command": "echo hi"}),
]


def run(site, options):
    site.write("a.py", "first = 0\n" + "value = 1\n" * 200)
    server = site.http()
    assert server.tools()

    def row(when, at_most, mebibytes=None):
        megabytes = (mebibytes or server.memory()) * 1.048576
        return Row(f"Resident memory, {when}", f"{megabytes:.1f} MB", "", megabytes, " MB", at_most)

    def work(calls):
        """Return the median over the last 5,000, since a backup of the notes comes and goes each second."""
        samples = []
        for _ in range(calls // 100):
            for share, wire in wires:
                for _ in range(share):
                    assert b'"result"' in wire()
            samples.append(server.memory())
        return statistics.median(samples[-50:])

    yield row("idle HTTP server", None)
    wires = [(share, Wire(server.url, tool_call(tool, arguments))) for share, tool, arguments in MIX]
    yield row("after 20,000 mixed calls", None, work(20_000))
    yield row("after 100,000 mixed calls", 85, work(80_000))
