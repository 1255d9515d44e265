import random
import subprocess

from benchmarks.measure import Pipe, medians, ratio

WORDS = ["value", "index", "return", "result", "config", "handler", "buffer", "request", "count", "name"]


def make_tree(site, files, first=0):
    """Source-like files of 100 lines. One in 500 holds the word `needle`."""
    rng = random.Random(1)
    lines = [f"    {' '.join(rng.choices(WORDS, k=6))}({number})\n" for number in range(2000)]
    for number in range(first, files):
        rare = "    needle()\n" if number % 500 == 0 else ""
        site.write(f"src/p{number // 50}/f{number}.py", "".join(rng.choices(lines, k=100)) + rare)
    site.write(".gitignore", "build/\n*.pyc\n")
    site.git("init")


def ripgrep(site, *arguments):
    command = ["rg", "--line-number", *arguments, "."]
    return subprocess.run(command, cwd=site.ws, capture_output=True, check=True).stdout


def run(site, options):
    server = Pipe(site)

    def ours():
        return server.call("search_files", query="needle", max_results=100)

    def theirs():
        return ripgrep(site, "--ignore-case", "--fixed-strings", "needle")

    for first, files, rounds in ((0, 5000, 200), (5000, 50_000, 40)):
        make_tree(site, files, first)
        assert len(ours().splitlines()) == len(theirs().splitlines()) == files // 500
        our_time, their_time = medians(ours, theirs, rounds=rounds)
        yield ratio(f"`search_files`, {files:,} files", our_time, "rg", their_time, 1.15)
