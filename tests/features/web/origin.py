"""A web server on loopback that serves what a test gives it, and records what it is asked."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self)
        route = self.server.routes.get(urlsplit(self.path).path, lambda request: request.reply(status=404))
        with suppress(OSError):
            route(self)

    do_POST = do_GET

    def do_CONNECT(self):
        self.server.requests.append(self)
        self.reply(status=403)

    def reply(self, body=b"", kind="text/html", status=200, **headers):
        body = body if isinstance(body, bytes) else body.encode()
        self.send_response(status)
        for name, value in {"Content_Type": kind, "Content_Length": len(body), **headers}.items():
            if value is not None:
                self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Origin(ThreadingHTTPServer):
    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.routes, self.requests = {}, []
        self.closing = threading.Event()
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def serve(self, body=b"", kind="text/html", status=200, *, path=None, **headers):
        """Gives the URL."""
        return self.handle(lambda request: request.reply(body, kind, status, **headers), path)

    def redirect(self, target, status=302, **headers):
        return self.serve(status=status, Location=target, **headers)

    def handle(self, route, path=None):
        path = path or f"/docs/{len(self.routes)}"
        self.routes[path] = route
        return self.url + path

    def __exit__(self, *details):
        self.closing.set()
        self.shutdown()
        self.server_close()
