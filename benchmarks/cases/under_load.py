import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.cases.search import make_tree
from benchmarks.measure import Wire, ratio
from tests.harness import tool_call


def p99(wire, until):
    times = []
    while not until(times):
        start = time.perf_counter()
        wire()
        times.append(time.perf_counter() - start)
        time.sleep(0.002)
    return statistics.quantiles(times, n=100)[-1]


def run(site, options):
    make_tree(site, 20_000)
    site.write("long.md", "".join(f"## Part {n}\n\n{'Some words in a row. ' * 60}\n\n" for n in range(100)))
    server = site.http()
    wire = Wire(server.url, tool_call("add", {"a": 1, "b": 2}))
    idle = p99(wire, lambda times: len(times) == 2000)
    for _ in range(8):
        server.ok("run_command", command="while :; do :; done", background=True)
    with ThreadPoolExecutor() as pool:
        pdf = pool.submit(server.ok, "md_to_pdf", source_path="long.md")

        def search():
            while not pdf.done():
                server.ok("search_files", query="needle")

        searches = pool.submit(search)
        busy = p99(wire, lambda times: pdf.done())
    assert "long.pdf" in pdf.result()
    searches.result()
    yield ratio(
        "Trivial call's p99 during a PDF, searches of 20,000 files and 8 busy commands", busy, "idle", idle
    )
