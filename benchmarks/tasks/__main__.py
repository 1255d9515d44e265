"""Measures what a real model gets done with Handyman's tools, and with its peers'."""

import argparse
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

from benchmarks.tasks import engine
from benchmarks.tasks.attempt import attempt
from benchmarks.tasks.relay import Relay
from benchmarks.tasks.sets import SETS
from benchmarks.tasks.systems import PEER_NAMES, system_named
from tests.harness import ROOT

parser = argparse.ArgumentParser(prog="scripts/bench tasks", description=__doc__)
add = parser.add_argument
add(
    "systems",
    nargs="*",
    metavar="SYSTEM",
    help="a profile in a plain loop, PROFILE+instructions, chat, server-filesystem or llama-server",
)
add("--url", help="your own Ollama or OpenAI-compatible server, instead of llama-server with SmolLM3-3B")
add("--model", default="SmolLM3-3B", help="the model's name on that server")
add("--reply-tokens", type=int, default=250, help="the limit of one reply; a model that thinks needs more")
add("--set", choices=SETS, help="only this set of tasks")
add("--only", type=lambda names: names.split(","), metavar="NAMES", help="only these tasks, or kinds of task")
add("--out", type=Path, default=ROOT / ".tools/transcripts", help="the folder for transcripts")
add("--reuse", action="store_true", help="answer a request that an earlier run made with its reply")
options = parser.parse_args()


def measure(name, set_name, tasks, relay):
    """Return a row of the table. Transcripts go to a folder for each set, so sealed ones can stay unread."""
    folder = options.out / set_name / name
    folder.mkdir(parents=True, exist_ok=True)
    site = Path(tempfile.gettempdir()).resolve() / "handyman-task"
    results = []
    # Tasks of one project have the same instructions, so in this order the model's server can keep its cache.
    for task in sorted(tasks, key=lambda task: sorted(task.project)):
        results.append(result := attempt(system_named(name), task, relay, site))
        verdict = "done" if result.done else "damaged" if result.damaged else "not done"
        (folder / f"{task.name}.txt").write_text(f"{task.name}: {verdict}\n{result.transcript}\n")
        print(f"{name}, {task.name}: {verdict}", file=sys.stderr)
    done, damaged = sum(r.done for r in results), sum(bool(r.damaged) for r in results)
    cost = f"{sum(result.tokens for result in results) // done:,}" if done else "none done"
    return f"| {name} | {set_name} | {done} of {len(tasks)} ({done / len(tasks):.0%}) | {damaged} | {cost} |"


memo = options.out / "replies"
memo.mkdir(parents=True, exist_ok=True)
with nullcontext(options.url) if options.url else engine.serving(options.out / "llama-server.log") as url:
    relay = Relay(url, options.model, options.reply_tokens, memo if options.reuse else None)
    print("| System | Tasks | Done | Damaged files | Tokens for each task done |\n|---|---|---|---|---|")
    for name in options.systems or ["small", "chat", *([] if options.url else PEER_NAMES)]:
        for set_name in [options.set] if options.set else SETS:
            every = SETS[set_name].TASKS
            if tasks := [t for t in every if not options.only or {t.name, t.kind} & {*options.only}]:
                print(measure(name, set_name, tasks, relay), flush=True)
