import asyncio
import gzip
import ssl
import subprocess
import zlib
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import brotli
import httpx
import pytest

from handyman.errors import ToolError
from handyman.features.web.download import Downloader
from handyman.runtime.http.address_guard import Guard
from tests.features.web.origin import Origin
from tests.harness import wait_until

MIB = 1024 * 1024
PACKERS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "Deflate": lambda data: zlib.compress(data, wbits=-15),
    "br": lambda data: brotli.compress(data, quality=1),
    "gzip, br": lambda data: brotli.compress(gzip.compress(data), quality=1),
    "x-gzip": lambda data: gzip.compress(data[:3]) + gzip.compress(data[3:]),
    None: gzip.compress,
}


def download(url, guard, seconds=120, **environ):
    """For what the protocol cannot set: the resolver and the deadline."""
    downloader = Downloader(SimpleNamespace(settings=SimpleNamespace(environ=environ)))
    return asyncio.run(downloader.get(httpx.URL(url), guard, seconds))


def test_a_local_server_is_refused_until_it_is_listed(server, origin):
    assert f"{origin.address} to MCP_FETCH_ALLOW" in server.fails("fetch_content", url=origin.serve("hi"))
    assert not origin.requests


def test_a_redirect_to_a_server_that_is_not_listed_is_refused_unseen(reader, allowed, origin):
    target = origin.serve("secret")
    stub = allowed.serve(f'<meta http-equiv="refresh" content="0; url={target}">')
    for url in (allowed.redirect(target), stub):
        assert "MCP_FETCH_ALLOW" in reader.fails("fetch_content", url=url)
    assert not origin.requests


def test_only_web_urls_are_fetched(reader, allowed, site):
    file = site.write("s.txt", "secret").as_uri()
    for url in (file, allowed.redirect(file)):
        assert "Only http and https" in reader.fails("fetch_content", url=url)
    assert "read_file" in reader.fails("fetch_content", url="./notes.md")


def test_five_redirects_are_followed_and_a_sixth_is_not(reader, allowed):
    url = end = allowed.serve("arrived", "text/plain")
    for status in (301, 302, 303, 307, 308):
        url = allowed.redirect(url.removeprefix(allowed.url), status)
    assert reader.ok("fetch_content", url=url) == f"URL: {end}\n\narrived"
    assert "5 redirects" in reader.fails("fetch_content", url=allowed.redirect(url))


def test_a_stub_page_is_followed_unless_it_is_meant_for_browsers_without_scripts(read, allowed):
    tag = f"<meta content='0;URL={allowed.serve('arrived', 'text/plain')}' http-equiv='Refresh'>"
    assert read(f"<html>{tag}").endswith("arrived")
    assert read(f"<html><head><noscript>{tag}</noscript></head><p>stayed") == "stayed"


def test_a_cookie_lasts_through_the_redirects_of_one_call_only(reader, allowed):
    echo = allowed.handle(lambda request: request.reply(request.headers.get("Cookie", "none"), "text/plain"))
    assert reader.ok("fetch_content", url=allowed.redirect(echo, Set_Cookie="a=1; Path=/")).endswith("a=1")
    assert reader.ok("fetch_content", url=echo) == "none"


@pytest.mark.parametrize("cookie", ["a=\xe9", "a=\xc3\xa9"])
def test_a_cookie_that_is_not_ascii_goes_back_as_it_came(reader, allowed, cookie):
    reader.ok("fetch_content", url=allowed.redirect(allowed.serve("in"), Set_Cookie=cookie))
    assert allowed.requests[-1].headers["Cookie"] == cookie


def test_a_page_that_tries_to_open_an_app_is_read(read):
    assert read("<meta http-equiv=refresh content='0;url=app://open'><p>Room 12") == "Room 12"


def test_a_password_in_a_url_goes_to_that_server_alone(origin, allowed):
    url = origin.redirect(allowed.serve("hi")).replace("//", "//me:pw@")
    download(url, Guard([origin.address, allowed.address]))
    assert origin.requests[0].headers["Authorization"] == "Basic bWU6cHc="
    assert "Authorization" not in allowed.requests[-1].headers


@pytest.mark.parametrize("coding", PACKERS)
def test_a_compressed_page_is_read_and_a_bomb_is_refused(coding, read, reader, allowed):
    assert read(PACKERS[coding](b"plain words"), "text/plain", Content_Encoding=coding) == "plain words"
    before = reader.peak_memory()
    bomb = allowed.serve(PACKERS[coding](bytes(100 * MIB)), Content_Encoding=coding)
    assert "limit of 10 MiB" in reader.fails("fetch_content", url=bomb)
    assert reader.peak_memory() - before < 80


def test_a_false_claim_of_compression_is_ignored_and_damage_is_reported(read, reader, allowed):
    assert read("plain", "text/plain", Content_Encoding="gzip") == "plain"
    cut = allowed.serve(gzip.compress(b"words" * 99)[:-12], Content_Encoding="gzip")
    assert "cut short" in reader.fails("fetch_content", url=cut)


def test_a_body_past_the_limit_is_refused_whether_or_not_its_length_is_given(reader, allowed):
    for url in (allowed.serve(Content_Length=11 * MIB), allowed.serve(b"x" * 11 * MIB, Content_Length=None)):
        assert "limit of 10 MiB" in reader.fails("fetch_content", url=url)


def test_an_answer_that_breaks_off_is_not_taken_for_the_page(reader, allowed):
    assert "broke off" in reader.fails("fetch_content", url=allowed.serve("half", Content_Length=99))


def test_a_status_is_reported_with_what_the_server_said(reader, allowed):
    text = reader.fails(
        "fetch_content", url=allowed.serve('{"message": "Slow down"}', "application/json", 429)
    )
    assert "HTTP 429 Too Many Requests" in text
    assert "Slow down" in text


def drip(request):
    request.reply(Content_Length=None)
    while not request.server.closing.wait(0.05):
        request.wfile.write(b"x")


def test_a_slow_drip_ends_at_the_deadline(origin):
    with pytest.raises(ToolError, match="timed out"):
        download(origin.handle(drip), Guard([origin.address]), seconds=0.5)


def test_other_calls_are_answered_while_a_page_drips(site, origin):
    server = site.http(MCP_FETCH_ALLOW=origin.address)
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(server.ok, "fetch_content", url=origin.handle(drip))
        wait_until(lambda: origin.requests)
        assert server.ok("fetch_content", url=origin.serve("quick", "text/plain")) == "quick"
        assert not slow.done()
        origin.closing.set()
        slow.result()


def test_the_connection_goes_to_the_checked_address_and_the_certificate_must_match_the_name(tmp_path):
    pem = str(tmp_path / "localhost.pem")
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=DNS:docs.localhost"]
    subprocess.run([*make.split(), *names, "-keyout", pem, "-out", pem], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    with Origin(tls) as origin:
        url = origin.serve("safe").replace("http://127.0.0.1", "https://docs.localhost")
        guard = Guard([origin.address])
        assert download(url, guard, SSL_CERT_FILE=pem).body == b"safe"
        assert origin.requests[0].headers["Host"] == f"docs.localhost:{origin.server_port}"
        with pytest.raises(ToolError, match="certificate is not trusted"):
            download(url, guard)
        with pytest.raises(ToolError, match="certificate is not trusted"):
            download(url.replace("docs.", "other.", 1), guard, SSL_CERT_FILE=pem)


def test_a_name_is_not_resolved_again_to_connect(origin, monkeypatch):
    asked = []
    monkeypatch.setattr("socket.getaddrinfo", lambda host, *_, **__: pytest.fail(f"{host} was looked up"))
    guard = Guard([origin.address], lambda host: asked.append(host) or ["127.0.0.1"])
    assert download(origin.serve("hi").replace("127.0.0.1", "changing.test"), guard).body == b"hi"
    assert asked == ["changing.test"]


def test_a_proxy_that_the_env_file_names_is_used(site, origin):
    origin.serve("by proxy", "text/plain", path="/a")
    (site.out / "env").write_text(f"HTTP_PROXY={origin.url}\nHTTPS_PROXY={origin.url}\n")
    server = site.stdio("--env-file", site.out / "env", MCP_FETCH_ALLOW="docs.test")
    assert server.ok("fetch_content", url="http://docs.test/a") == "by proxy"
    assert "proxy refused" in server.fails("fetch_content", url="https://docs.test/a")
    assert [request.path for request in origin.requests] == ["http://docs.test/a", "docs.test:443"]


def test_a_proxy_is_not_asked_for_a_target_that_the_guard_refuses(origin):
    with pytest.raises(ToolError, match="MCP_FETCH_ALLOW"):
        download("http://inside.test/", Guard([], lambda host: ["127.0.0.1"]), http_proxy=origin.url)
    assert not origin.requests


@pytest.mark.parametrize("proxy", ["ftp://me:pw@{}", "socks5://me:pw@{}"])
def test_a_wrong_proxy_is_named_without_its_password(site, origin, proxy, monkeypatch):
    monkeypatch.setattr(origin.RequestHandlerClass, "handle", lambda request: request.wfile.write(b"no"))
    server = site.stdio(ALL_PROXY=proxy.format(origin.address), MCP_FETCH_ALLOW="docs.test")
    text = server.fails("fetch_content", url="http://docs.test/")
    assert "proxy" in text
    assert "pw" not in text
