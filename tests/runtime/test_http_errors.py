"""Every feature that speaks HTTP words a network fault alike, and adds its own remedy."""

import asyncio
import socket
import ssl
import subprocess

import pytest

from handyman.runtime.http.client import Client
from handyman.runtime.http.request_errors import RequestError
from tests.features.cloudflare.faults import ENDLESS, HALF, fault_server
from tests.features.web.origin import Origin


def complaints(site, url):
    """Return what fetch, Gitea, Cloudflare and the model client each say about the server at `url`."""
    server = site.stdio(
        MCP_FETCH_ALLOW=url,
        GITEA_URL=url,
        GITEA_TOKEN="t0ken",
        GITEA_REPO="a/b",
        CF_COMPUTER_BASE_URL=url,
        OLLAMA_URL=url,
    )
    return [
        server.fails("fetch_content", url=url),
        server.fails("gitea_list_issues"),
        server.fails("cf_read_workspace_file", path="x"),
        server.fails("suggest_next_action", goal="Read a file", phase="design"),
    ]


def assert_all_say(words, texts):
    assert [text for text in texts if words not in text] == []


@pytest.fixture
def certificate(tmp_path):
    pem = str(tmp_path / "server.pem")
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*make.split(), *names, "-keyout", pem, "-out", pem], check=True, capture_output=True)
    return pem


@pytest.fixture
def tls(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    return context


def test_a_server_that_is_down_gets_one_wording_and_each_features_remedy(site):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        texts = complaints(site, f"http://127.0.0.1:{closed.getsockname()[1]}")
    assert_all_say("cannot be reached: no connection could be made", texts)
    for text, remedy in zip(texts[1:], ["GITEA_URL", "cf_computer_base_url", "OLLAMA_URL"], strict=True):
        assert remedy in text


def test_an_untrusted_certificate_is_named(site, tls):
    with Origin(tls) as origin:
        assert_all_say("its certificate is not trusted", complaints(site, f"https://{origin.address}"))


def test_half_an_answer_is_not_taken_for_a_whole_one(site):
    with fault_server() as server:
        server.will(HALF)
        assert_all_say("broke off its answer", complaints(site, server.url))


def failure(url, **environ):
    """Return the error of one POST, for faults that are the client's alone."""

    async def ask():
        client = Client("It", url, environ)
        try:
            with pytest.raises(RequestError) as raised:
                await client.request("POST", url, seconds=120)
        finally:
            await client.aclose()
        return raised.value

    return asyncio.run(ask())


def test_an_endless_answer_is_stopped():
    with fault_server() as server:
        server.will(ENDLESS)
        error = failure(server.url)
    assert (str(error), error.may_have_arrived) == ("It sent more than 64 MiB and was stopped.", True)


def test_a_tls_error_after_the_request_was_sent_is_a_broken_answer(tls, certificate):
    with Origin(tls) as origin:
        url = origin.handle(lambda request: socket.socket.send(request.connection, b"not a TLS record"))
        error = failure(url.replace("http", "https"), SSL_CERT_FILE=certificate)
    assert (error.kind, error.may_have_arrived) == ("broken", True)


def test_an_invalid_url_is_a_fault_of_the_set_up():
    error = failure("http://127.0.0.1:port")
    assert (error.kind, error.may_have_arrived) == ("setup", False)
