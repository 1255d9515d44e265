from benchmarks.measure import NODE, PEERS, Pipe, medians, ratio
from tests.harness import HANDYMAN, message


def run(site, options):
    def start(command):
        pipe = Pipe(site, command)
        assert pipe.exchange(message("tools/list"))["tools"]
        pipe.process.kill()

    peer = [NODE, PEERS / "server-filesystem/dist/index.js", site.ws]
    ours, theirs = medians(lambda: start([*HANDYMAN, "--stdio"]), lambda: start(peer), rounds=20)
    yield ratio("stdio start to the first tools/list", ours, "server-filesystem", theirs, 0.8)
