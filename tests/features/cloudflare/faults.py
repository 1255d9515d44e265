"""A server on loopback that answers as a script tells it to, in place of a Worker that misbehaves."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DROP, HANG, ENDLESS, HALF = "drop", "hang", "endless", "half"


def ran(stdout="", code=0, stderr=""):
    return 200, {"exitCode": code, "stdout": stdout, "stderr": stderr}


class FaultServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.closing = threading.Event()
        self.headers = []
        self.will(DROP)

    def will(self, *script):
        """Each request takes the next step: a fault, or a status and a body. The last step repeats."""
        self.script, self.requests, self.connections = list(script), [], set()


@contextmanager
def fault_server():
    with FaultServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def answer(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        server.requests.append((self.command, self.path, body))
        server.headers.append(str(self.headers))
        server.connections.add(self.client_address)
        step = server.script.pop(0) if len(server.script) > 1 else server.script[0]
        self.close_connection = isinstance(step, str)
        if step == HANG:
            server.closing.wait()
        elif step == HALF:
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf")
        elif step == ENDLESS:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            while not server.closing.is_set():
                self.wfile.write("€".encode() * 20_000)
        elif step != DROP:
            data = step[1] if isinstance(step[1], bytes) else json.dumps(step[1]).encode()
            head = f"HTTP/1.1 {step[0]} Scripted\r\nLocation: /moved\r\nContent-Length: {len(data)}\r\n\r\n"
            self.wfile.write(head.encode() + data)

    do_GET = do_PUT = do_POST = answer
