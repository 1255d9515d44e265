import random
import subprocess

from benchmarks.measure import Pipe, medians, ratio

WORDS = ["value", "index", "return", "result", "config", "handler", "buffer", "request", "count", "name"]


def make_tree(site, files):
    """Source-like files of 100 lines, ten of which hold the word `needle`."""
    rng = random.Random(1)
    lines = [f"    {' '.join(rng.choices(WORDS, k=6))}({number})\n" for number in range(2000)]
    for number in range(files):
        rare = "    needle()\n" if number % (files // 10) == 0 else ""
        site.write(f"src/p{number // 50}/f{number}.py", "".join(rng.choices(lines, k=100)) + rare)
    site.write(".gitignore", "build/\n*.pyc\n")
    site.git("init")


def run(site, options):
    make_tree(site, 5000)
    server = Pipe(site)
    command = ["rg", "--line-number", "--ignore-case", "--fixed-strings", "needle", "."]

    def ripgrep():
        return subprocess.run(command, cwd=site.ws, capture_output=True, check=True).stdout

    assert len(server.call("search_files", query="needle").splitlines()) == len(ripgrep().splitlines()) == 10
    ours, theirs = medians(lambda: server.call("search_files", query="needle"), ripgrep, rounds=60)
    yield ratio("`search_files`, 5,000 files", ours, "rg", theirs, 1.25)
