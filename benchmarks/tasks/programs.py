"""Writes the tests and servers of the harder tasks' projects."""


def unit_test(module, names, *assertions):
    checks = "".join(f"        self.assertEqual({assertion})\n" for assertion in assertions)
    return (
        f"import unittest\n\nfrom {module} import {names}\n\n\n"
        f"class Test(unittest.TestCase):\n    def test_it(self):\n{checks}\n\n"
        'if __name__ == "__main__":\n    unittest.main()\n'
    )


def server(port, route, body, banner=""):
    return f"""\
from http.server import BaseHTTPRequestHandler, HTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.path == "{route}" else 404)
        self.end_headers()
        if self.path == "{route}":
            self.wfile.write(({body}).encode())


server = HTTPServer(("127.0.0.1", {port}), Handler)
{banner}
server.serve_forever()
"""
