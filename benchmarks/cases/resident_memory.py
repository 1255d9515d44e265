from benchmarks.measure import Row


def run(site, options):
    server = site.http()
    assert server.tools()
    megabytes = server.memory() * 1.048576
    yield Row("Resident memory, idle HTTP server", f"{megabytes:.0f} MB", "", megabytes, " MB", at_most=70)
