"""Storing and searching notes, beside the reference memory server and at ten times the size."""

import itertools
import json
import os
import random

from benchmarks.measure import NODE, PEERS, Pipe, medians, ratio

SYLLABLES = [start + end for start in "bdfgklmnprstvz" for end in "aeiou"]
NEEDLES = 50


def make_notes(count):
    """Twenty words each, drawn as unevenly as in real text. Each needle is in one note."""
    rng = random.Random(1)
    words = list(dict.fromkeys("".join(rng.choices(SYLLABLES, k=3)) for _ in range(20_000)))
    # The hundred commonest words of a language are its stop words, which no search looks up.
    weights = list(itertools.accumulate(1 / (100 + rank) for rank in range(len(words))))
    notes = {f"note-{n}": " ".join(rng.choices(words, cum_weights=weights, k=20)) for n in range(count)}
    for number in range(NEEDLES):
        notes[f"note-{number * count // NEEDLES}"] += f" {needle(number)}"
    return notes


def needle(number):
    return f"quux{SYLLABLES[number % NEEDLES]}x"


def handyman(site, notes):
    cache = site.root / f"cache-{len(notes)}"
    entries = [{"project": "ws", "key": key, "content": content} for key, content in notes.items()]
    export = json.dumps({"format": "handyman-memory", "version": 1, "notes": entries})
    done = site.cli("import", "-", stdin=export, MCP_CACHE_DIR=cache)
    assert done.returncode == 0, done.stderr
    return Pipe(site, MCP_CACHE_DIR=cache)


def entity(key, content):
    return {"name": key, "entityType": "note", "observations": [content]}


def reference(site, notes):
    file = site.root / "memory.jsonl"
    file.write_text("\n".join(json.dumps({"type": "entity", **entity(*note)}) for note in notes.items()))
    return Pipe(site, [NODE, PEERS / "server-memory/dist/index.js"], MEMORY_FILE_PATH=file)


def run(site, options):
    notes = make_notes(10_000)
    small, large, peer = handyman(site, notes), handyman(site, make_notes(100_000)), reference(site, notes)
    turns = itertools.count()

    def sample():
        return notes[f"note-{next(turns) % len(notes)}"]

    def store(server):
        return lambda: server.call("store_context", key=f"new-{next(turns)}", content=sample())

    def search(server, tool="query_context", parameter="keyword"):
        def action():
            word = needle(next(turns))
            assert word in server.call(tool, **{parameter: word})

        return action

    def ask():
        words = sample().split()[:3]
        assert words[0] in small.call(
            "query_context", keyword="What did the {} do with {} and {}?".format(*words)
        )

    def peer_store():
        peer.call("create_entities", entities=[entity(f"new-{next(turns)}", sample())])

    peer_search = search(peer, "search_nodes", "query")
    ours, question, theirs = medians(search(small), ask, peer_search, rounds=100)
    yield ratio("Search for a word, 10,000 notes", ours, "server-memory", theirs, 0.12)
    yield ratio("Search for a question", question, "server-memory, a word", theirs)
    # The peer leaves its whole file for the kernel to write, and our next sync would have to wait for that.
    ours, theirs, _ = medians(store(small), peer_store, os.sync, rounds=100)
    yield ratio("Store, 10,000 notes", ours, "server-memory", theirs, 0.12)
    for work, action in (("Search for a word", search), ("Store", store)):
        many, few = medians(action(large), action(small), rounds=300)
        yield ratio(f"{work}, 100,000 notes", many, "at 10,000", few, 2)
