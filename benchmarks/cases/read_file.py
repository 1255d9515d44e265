from benchmarks.measure import NODE, PEERS, Pipe, medians, ratio


def run(site, options):
    path = str(
        site.write("a.py", "".join(f"    result_{n} = compute(value, index={n})\n" for n in range(200)))
    )
    server, peer = Pipe(site), Pipe(site, [NODE, PEERS / "server-filesystem/dist/index.js", site.ws])
    reads = [
        lambda: server.call("read_file", path=path, line_count=200),
        lambda: peer.call("read_text_file", path=path),
    ]
    assert all("index=199" in read() for read in reads)
    ours, theirs = medians(*reads, rounds=3000, warm_up=1000)
    yield ratio("`read_file`, 200 lines, stdio", ours, "server-filesystem", theirs, 1.3)
