"""Set-up mistakes, and the faults that a real Gitea does not produce on request."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.features.web.origin import Origin
from tests.harness import free_port

TOOLS = {"gitea_list_issues", "gitea_read_issue", "gitea_create_issue"}


class Faulty(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self.headers["Authorization"])
        self.wfile.write(self.server.reply)

    do_GET = do_POST


@pytest.fixture
def faulty():
    with HTTPServer(("127.0.0.1", 0), Faulty) as server:
        server.requests = []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def connect(site, url, *options, **variables):
    return site.stdio(*options, **{"GITEA_URL": url, "GITEA_TOKEN": "t0ken", "GITEA_REPO": "a/b"} | variables)


def test_the_tools_are_listed_only_with_a_token(site, faulty):
    assert connect(site, faulty.url).tools().keys() >= TOOLS
    assert TOOLS - connect(site, faulty.url, "--read-only").tools().keys() == {"gitea_create_issue"}
    without = connect(site, faulty.url, GITEA_TOKEN=None)
    assert not TOOLS & without.tools().keys()
    assert (
        "GITEA_TOKEN is not set"
        in without.request("tools/call", {"name": "gitea_list_issues"})["error"]["message"]
    )


@pytest.mark.parametrize("repository", [None, "demo", "a/..", "a/b/c", "a/b?x=1"])
def test_a_bad_repository_is_named_and_nothing_is_sent(site, faulty, repository):
    assert "owner/name" in connect(site, faulty.url, GITEA_REPO=repository).fails("gitea_list_issues")
    assert not faulty.requests


def test_a_stopped_gitea_is_named(site):
    url = f"http://127.0.0.1:{free_port()}"
    text = connect(site, url).fails("gitea_create_issue", title="a")
    assert f"Gitea at {url} cannot be reached" in text
    assert "may have been created" not in text


@pytest.mark.parametrize(
    "reply", [b"", b"HTTP/1.0 502 Bad Gateway\r\n\r\n", b"HTTP/1.0 200 OK\r\n\r\n<html>"]
)
def test_a_create_is_never_repeated_and_says_when_it_is_unsure(site, faulty, reply):
    faulty.reply = reply
    assert "may have been created" in connect(site, faulty.url).fails("gitea_create_issue", title="a")
    assert faulty.requests == ["token t0ken"]


@pytest.mark.parametrize("body", [b"<html>", b"{}", b"[1]"])
def test_another_program_at_the_url_is_not_taken_for_an_empty_list(site, faulty, body):
    faulty.reply = b"HTTP/1.0 200 OK\r\nX-Total-Count: 1\r\n\r\n" + body
    assert "Check GITEA_URL" in connect(site, faulty.url).fails("gitea_list_issues")


def test_a_gitea_on_loopback_is_not_reached_through_a_proxy(site, faulty):
    server = connect(site, f"http://127.0.0.1:{free_port()}", HTTP_PROXY=faulty.url)
    assert "cannot be reached" in server.fails("gitea_list_issues")
    assert not faulty.requests


def test_a_proxy_that_the_env_file_names_is_used(site):
    with Origin() as proxy:
        proxy.serve("[]", path="/api/v1/repos/a/b/issues", X_Total_Count=0)
        (site.out / "env").write_text(f"HTTP_PROXY={proxy.url}\n")
        # Were the proxy passed over, this address would be the test's own server too, without a look-up.
        url = proxy.url.replace("127.0.0.1", "0.0.0.0")
        server = connect(site, url, "--env-file", site.out / "env")
        assert server.ok("gitea_list_issues") == "0 open issues in a/b."
        assert proxy.requests[0].path.startswith(url)


def test_a_missing_certificate_file_is_named(site, faulty):
    server = connect(site, faulty.url.replace("http", "https"), SSL_CERT_FILE=site.out / "gone.pem")
    assert "SSL_CERT_FILE cannot be used" in server.fails("gitea_list_issues")
