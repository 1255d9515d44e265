"""One system's attempt at one task: its score and its transcript."""

import json
import shutil
from dataclasses import dataclass

from benchmarks.tasks.task import Outcome, as_bytes, as_text
from tests.harness import Site

_BY_PRODUCTS = {".mcp_cache", "__pycache__", ".pytest_cache"}


@dataclass(frozen=True)
class Attempt:
    done: bool
    damaged: list[str]
    tokens: int
    transcript: str


def attempt(system, task, relay, folder):
    """Run the task in `folder`, which is emptied first. One path for all runs keeps the answers the same."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    site, chats = Site(folder), []
    try:
        for path, text in task.project.items():
            site.write(path, as_bytes(text))
        for tool, arguments in task.mistakes:
            site.cli("call", tool, json.dumps(arguments)).check_returncode()
        relay.pages = task.pages
        for prompt in task.prompts:
            relay.exchanges = []
            answer = system(site, relay, prompt.replace("{web}", relay.url))
            chats.append(relay.exchanges)
    finally:
        site.close()
    outcome = Outcome(task.project, _files(site.ws), answer)
    damaged = task.damage(outcome)
    transcript = "\n\n".join(map(_transcript, chats))
    return Attempt(task.is_done(outcome) and not damaged, damaged, sum(map(_tokens, chats)), transcript)


def _files(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {
        str(path): as_text((folder / path).read_bytes())
        for path in paths
        if not _BY_PRODUCTS & set(path.parts)
    }


def _tokens(chat):
    """Return the tokens of the chat at its longest. A server that keeps its cache reads each only once.

    A request without tools shares no start with the others, so it counts in full.
    """
    sizes = [(bool(made["tools"]), made["reply"].get("usage", {}).get("total_tokens", 0)) for made in chat]
    longest = max((size for has_tools, size in sizes if has_tools), default=0)
    return longest + sum(size for has_tools, size in sizes if not has_tools)


def _transcript(chat):
    lines, told = [], []
    for exchange in chat:
        reply = exchange["reply"]
        lines += [_line(m) for m in exchange["messages"] if m["role"] != "assistant" and m not in told]
        lines.append(_line(reply["choices"][0]["message"]) if "choices" in reply else f"[server] {reply}")
        told = exchange["messages"]
    return "\n".join(lines)


def _line(message):
    calls = (call["function"] for call in message.get("tool_calls") or ())
    parts = [message["content"], *(f"{call['name']}({call['arguments']})" for call in calls)]
    return f"[{message['role']}] " + "\n".join(filter(None, parts))
