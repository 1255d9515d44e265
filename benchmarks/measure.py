"""Timing, the table's rows, and clients that add as little time of their own as they can."""

import json
import socket
import statistics
import time
from dataclasses import dataclass
from urllib.parse import urlsplit

from tests.harness import HANDYMAN, ROOT, message, tool_call

NODE = ROOT / ".tools/node/bin/node"
PEERS = ROOT / ".tools/peers/node_modules/@modelcontextprotocol"


def medians(*actions, rounds, warm_up=3):
    """Return each action's median time in seconds. They take turns, so that a busy moment slows all alike."""
    times = [[] for _ in actions]
    for _ in range(warm_up + rounds):
        for action, taken in zip(actions, times, strict=True):
            start = time.perf_counter()
            action()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[warm_up:]) for taken in times]


@dataclass
class Row:
    work: str
    ours: str
    beside: str
    result: float
    unit: str = "×"
    at_most: float | None = None
    at_least: float | None = None

    @property
    def met(self):
        too_high = self.at_most is not None and self.result > self.at_most
        return not too_high and (self.at_least is None or self.result >= self.at_least)

    def __str__(self):
        bounds = {"≤": self.at_most, "≥": self.at_least}
        target = "".join(f"{sign} {bound}{self.unit}" for sign, bound in bounds.items() if bound is not None)
        result = f"{self.result:.3g}{self.unit}" + ("" if self.met else " (missed)")
        return f"| {self.work} | {self.ours} | {self.beside} | {result} | {target} |"


def ratio(work, ours, peer, theirs, at_most=None):
    """Return a row for two times in seconds."""
    return Row(work, duration(ours), f"{peer}: {duration(theirs)}", ours / theirs, at_most=at_most)


def duration(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 0.999 else f"{seconds:.3g} s"


class Pipe:
    """A stdio server that has been initialised; Handyman unless another command is given."""

    def __init__(self, site, command=(*HANDYMAN, "--stdio"), **variables):
        self.process, _ = site.spawn(command, None, variables)
        client = {"name": "benchmark", "version": "0"}
        params = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        self.greeting = self.exchange(message("initialize", params))
        self._send(message("notifications/initialized", None, None))

    def respond(self, request):
        self._send(request)
        return json.loads(self.process.stdout.readline())

    def exchange(self, request):
        return self.respond(request)["result"]

    def call(self, tool, /, **arguments):
        """Return the text of a call that must succeed."""
        result = self.exchange(tool_call(tool, arguments))
        assert not result.get("isError"), result
        return result["content"][0]["text"]

    def close(self):
        self.process.stdin.close()
        self.process.wait()

    def _send(self, body):
        self.process.stdin.write(json.dumps(body).encode() + b"\n")
        self.process.stdin.flush()


class Wire:
    """One kept-alive HTTP connection that sends the same request again and again."""

    def __init__(self, url, body, headers=None):
        parts, content = urlsplit(url), json.dumps(body).encode()
        fields = {"Host": parts.netloc, "Content-Type": "application/json", "Content-Length": len(content)}
        fields |= {"Accept": "application/json, text/event-stream", **(headers or {})}
        head = f"POST {parts.path} HTTP/1.1\r\n" + "".join(f"{k}: {v}\r\n" for k, v in fields.items())
        self._request = head.encode() + b"\r\n" + content
        self._socket = socket.create_connection((parts.hostname, parts.port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._replies = self._socket.makefile("rb")

    def __call__(self):
        self._socket.sendall(self._request)
        length = 0
        while (line := self._replies.readline()) not in (b"\r\n", b""):
            if line.lower().startswith(b"content-length:"):
                length = int(line[15:])
        return self._replies.read(length)
