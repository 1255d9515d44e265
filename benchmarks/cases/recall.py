"""Recall@10: the share of a question's evidence among the ten notes returned, averaged over questions."""

import json
import random
import re
import statistics
import sys
from pathlib import Path

from benchmarks.measure import Pipe, Row
from tests.features.memory.support import MODEL, hub_environment


def configure(parser):
    parser.add_argument(
        "--recall-data",
        type=Path,
        metavar="FILE",
        help="for recall: a JSON list of {project, notes: {key: content}, questions: [{question, evidence}]}",
    )
    parser.add_argument("--embed-model", default=MODEL, help="for hybrid recall")


def recall(server, projects):
    shares = []
    for project in projects:
        for asked in project["questions"]:
            text = server.call("query_context", keyword=asked["question"], project=project["project"])
            assert "by words only" not in text, text
            returned = re.findall(r"^Key: (.*)$", text, re.MULTILINE)[:10]
            shares.append(statistics.mean(key in returned for key in asked["evidence"]))
    return statistics.mean(shares)


def run(site, options):
    if options.recall_data is None:
        print("recall was not measured: it needs --recall-data FILE", file=sys.stderr)
        return
    projects = json.loads(options.recall_data.read_bytes())
    asked = f"{sum(len(project['questions']) for project in projects)} questions"
    words, hybrid = measure(site, projects, options.embed_model, shuffled=False)
    yield Row("Recall@10, by words", asked, "", words, "", at_least=0.63)
    yield Row("Recall@10, hybrid", asked, options.embed_model, hybrid, "", at_least=0.67)
    # Ranking uses the order of writing. This is what is left where that order means nothing.
    words, hybrid = measure(site, projects, options.embed_model, shuffled=True)
    yield Row("Recall@10, by words, stored in random order", asked, "", words, "")
    yield Row("Recall@10, hybrid, stored in random order", asked, options.embed_model, hybrid, "")


def measure(site, projects, model, *, shuffled):
    cache = site.root / ("shuffled" if shuffled else "in-order")
    server = Pipe(site, MCP_CACHE_DIR=cache)
    for project in projects:
        notes = list(project["notes"].items())
        if shuffled:
            random.Random(1).shuffle(notes)
        for key, content in notes:
            server.call("store_context", key=key, content=content, project=project["project"])
    hybrid = Pipe(site, MCP_CACHE_DIR=cache, MCP_EMBED_MODEL=model, **hub_environment())
    while "still under way" in hybrid.call("query_context", keyword="ready"):
        pass
    return recall(server, projects), recall(hybrid, projects)
