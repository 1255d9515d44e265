"""A relay between every system and the model, so that all are sampled, counted and recorded alike.

It also stands in for the web, as a search engine that finds nothing and a site with a task's pages.
"""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

_SECONDS = 1800


class Relay(ThreadingHTTPServer):
    def __init__(self, url, model, reply_tokens, memo=None):
        """`memo` is a folder of earlier replies, which answer the same requests again."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.exchanges = []
        self.pages = {}
        self._address = url.rstrip("/").removesuffix("/v1") + "/v1/chat/completions"
        self._sampling = {"model": model, "temperature": 0, "max_tokens": reply_tokens}
        self._memo = memo
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def ask(self, messages, tools, shape=None):
        """Return the status and the body of the model's reply."""
        request = self._sampling | {"messages": messages} | ({"tools": tools} if tools else {})
        request |= {"response_format": shape} if shape else {}
        kept = self._memo and self._memo / hashlib.sha256(json.dumps(request).encode()).hexdigest()
        if kept and kept.exists():
            status, reply = json.loads(kept.read_text())
        else:
            response = httpx.post(self._address, json=request, timeout=_SECONDS, trust_env=False)
            status, reply = response.status_code, response.json()
            if kept and status == 200:
                kept.write_text(json.dumps([status, reply]))
        self.exchanges.append({"messages": list(messages), "tools": tools, "reply": reply})
        return status, reply


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, reply = self.server.ask(
            request["messages"], request.get("tools"), request.get("response_format")
        )
        self._send(status, json.dumps(reply))

    def do_GET(self):
        # As the proxy for every address, it is sent whole URLs.
        path = self.path.removeprefix(self.server.url)
        if path in self.server.pages:
            self._send(200, self.server.pages[path], "text/html; charset=utf-8")
        else:
            self._send(*((200, '{"results": []}') if path.startswith("/search") else (404, "")))

    def _send(self, status, text, kind="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
