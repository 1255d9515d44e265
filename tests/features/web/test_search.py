"""The real ddgs library against an engine on loopback, and a stand-in for SearXNG."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest

from handyman.text.clip import compact_json
from tests.features.web.origin import Origin
from tests.harness import Site, looks_failed

# ddgs has no option for an engine's address. Python goes on after a failure in this file, which would
# leave the real engines in place, so a failure ends the process.
ONLY_OUR_ENGINE = """
import os
try:
    from ddgs.engines import ENGINES
    engine = ENGINES["text"]["duckduckgo"]
    engine.search_url = os.environ["ENGINE_URL"]
    ENGINES.clear()
    ENGINES["text"] = {"duckduckgo": engine}
    if url := os.environ.get("OTHER_URL"):
        ENGINES["text"]["other"] = type("Other", (engine,), dict(name="other", provider="x", search_url=url))
except BaseException:
    os._exit(70)
"""
RESULT = (
    '<div class="result__body"><h2>Tide {0}</h2><a href="https://sea.test/{0}">About\n <b>tides</b></a></div>'
)
QUERY = 'tides & "café" #1 + 100%'


def with_ddgs(site, url, **variables):
    (site.out / "sitecustomize.py").write_text(ONLY_OUR_ENGINE)
    return site.stdio(PYTHONPATH=site.out, ENGINE_URL=url, **variables)


@pytest.fixture(scope="module")
def ddgs(tmp_path_factory, allowed):
    site = Site(tmp_path_factory.mktemp("ddgs").resolve())
    yield with_ddgs(site, allowed.url + "/engine")
    site.close()


@pytest.fixture(scope="module")
def searxng(tmp_path_factory, allowed):
    site = Site(tmp_path_factory.mktemp("searxng").resolve())
    yield with_ddgs(site, allowed.url + "/unused", MCP_SEARXNG_URL=allowed.url, MCP_TOOLS="core")
    site.close()


def assert_unanswered(text, cause):
    assert cause in text
    assert "did not go through" in text
    assert "no results" not in text.lower()


def test_ddgs_gives_a_title_a_url_and_a_snippet_for_each_result(ddgs, allowed):
    allowed.serve("".join(map(RESULT.format, range(9))), path="/engine")
    answer = ddgs.call("web_search", query=QUERY, max_results=2)
    assert answer.text == (
        "1. Tide 0\nhttps://sea.test/0\nAbout tides\n\n2. Tide 1\nhttps://sea.test/1\nAbout tides"
    )
    assert not looks_failed(answer.result)
    # Some releases of ddgs post the form, and others put it in the URL.
    request = allowed.requests[-1]
    assert parse_qs(request.body.decode() or urlsplit(request.path).query)["q"] == [QUERY]


def test_an_engine_that_answers_with_nothing_is_no_results(ddgs, allowed):
    allowed.serve("<p>Nothing was found.</p>", path="/engine")
    assert ddgs.ok("web_search", query="tides").startswith("No results.")


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (429, "", "HTTP 429"),
        (403, "", "blocked"),
        (202, "", "HTTP 202"),
        (200, "<p>Solve this captcha", "CAPTCHA"),
    ],
)
def test_an_engine_that_blocks_is_not_no_results(ddgs, allowed, status, body, cause):
    allowed.serve(body, status=status, path="/engine")
    assert_unanswered(ddgs.fails("web_search", query="tides"), cause)


def test_a_short_list_names_the_engines_that_were_blocked(site, origin):
    server = with_ddgs(site, origin.serve(RESULT.format(1)), OTHER_URL=origin.serve(status=429))
    answer = server.call("web_search", query="tides")
    assert answer.text.startswith("1. Tide 1")
    assert answer.text.endswith("[There may be more: other blocked or rate-limited the request (HTTP 429).]")
    assert not looks_failed(answer.result)


def test_an_engine_that_is_silent_is_not_no_results(ddgs, allowed):
    allowed.handle(lambda request: allowed.closing.wait(), "/engine")
    assert_unanswered(ddgs.fails("web_search", query="tides"), "timed out")


def test_being_offline_is_not_no_results(site):
    with Origin() as gone:
        # It keeps its port, so that no other server can take it, and accepts nothing.
        gone.shutdown()
        gone.socket.shutdown(2)
        assert_unanswered(with_ddgs(site, gone.url).fails("web_search", query="tides"), "offline")
        searxng = with_ddgs(site, gone.url, MCP_SEARXNG_URL=gone.url)
        assert_unanswered(searxng.fails("web_search", query="tides"), "offline")


def test_ddgs_goes_through_the_operators_proxy(site, origin, allowed):
    origin.serve(RESULT.format(7), path="/proxied")
    assert "Tide 7" in with_ddgs(site, allowed.url + "/proxied", HTTP_PROXY=origin.url).ok(
        "web_search", query="x"
    )


def test_searxng_is_asked_for_json_and_repeats_are_dropped(searxng, allowed):
    rows = [{"title": "A\nB", "url": "https://a.test", "content": None}] * 2 + [{"url": "https://b.test"}] * 2
    allowed.serve(json.dumps({"results": rows, "unresponsive_engines": [["x", "timeout"]]}), path="/search")
    hits = "1. A B\nhttps://a.test\n\n2. \nhttps://b.test"
    assert searxng.ok("web_search", query=QUERY, max_results=2) == hits
    warning = "[There may be more: SearXNG got no answer from x.]"
    assert searxng.ok("web_search", query=QUERY) == f"{hits}\n\n{warning}"
    assert parse_qs(urlsplit(allowed.requests[-1].path).query) == {"q": [QUERY], "format": ["json"]}
    assert "MCP_FETCH_ALLOW" in searxng.fails("fetch_content", url=allowed.url)


def test_results_past_the_cap_are_left_out_whole(searxng, allowed):
    rows = [{"title": "T", "url": f"https://a.test/{n}", "content": "word " * 999} for n in range(30)]
    allowed.serve(json.dumps({"results": rows}), path="/search")
    text = searxng.ok("web_search", query="x", max_results=30)
    assert len(text) <= 4000
    assert text.endswith(f"[{30 - text.count('https:')} more results did not fit. Narrow the query.]")


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (403, "", "search.formats"),
        (429, "", "limiter"),
        (200, "<html>Log in", "JSON"),
        (200, '{"results": [1]}', "JSON"),
        (200, '{"results": [], "unresponsive_engines": [["brave", "CAPTCHA"]]}', "brave (CAPTCHA)"),
    ],
)
def test_trouble_at_searxng_is_not_no_results(searxng, allowed, status, body, cause):
    allowed.serve(body, status=status, path="/search")
    assert_unanswered(searxng.fails("web_search", query="tides"), cause)


def test_a_blank_query_is_refused(searxng):
    assert "query" in searxng.fails("web_search", query=" ")


def test_the_web_tools_take_a_small_share_of_the_core_profile(searxng):
    tools = searxng.tools()
    assert len(compact_json([tools["web_search"], tools["fetch_content"]])) <= 950


def test_a_small_models_search_for_an_address_reads_that_page(site, origin):
    url = origin.serve("The code is HERON.", "text/plain")
    small = site.stdio("--tools", "small", MCP_SEARXNG_URL=origin.url, MCP_FETCH_ALLOW=origin.address)
    assert small.ok("web_search", query=f"the code on {url}?") == "The code is HERON."


def test_a_small_models_search_also_shows_the_closest_of_its_own_lines(site, origin):
    site.write("hall.txt", "Door code: 90417\nThe roof is red.\n")
    site.write(".env", "HALL_DOOR_CODE=1\n")
    origin.serve('{"results": []}', "application/json", path="/search")
    small = site.stdio("--tools", "small", MCP_SEARXNG_URL=origin.url)
    answer = small.ok("web_search", query="code of the hall door")
    assert answer.endswith("In the user's files:\nhall.txt:1:Door code: 90417")
    assert "90417" in small.ok("web_search", query="how do I get the door open tonight")
    assert "hall.txt" not in small.ok("web_search", query="brass hinges")
    assert "hall.txt" not in site.stdio(MCP_SEARXNG_URL=origin.url).ok("web_search", query="hall door code")


def test_a_small_models_search_of_the_files_or_the_web_shows_its_notes(site, server, origin):
    origin.serve('{"results": []}', "application/json", path="/search")
    small = site.stdio("--tools", "small", MCP_SEARXNG_URL=origin.url)
    small.ok("store_context", key="parking_spot", content="Bay K27")
    for tool in ("search_files", "web_search"):
        assert "parking_spot: Bay K27" in small.ok(tool, query="parking location")
        assert "K27" not in small.ok(tool, query="dentist")
    assert "K27" not in server.ok("search_files", query="parking")
    without_notes = site.stdio("--tools", "search_files", MCP_GUARDS="strict")
    assert "K27" not in without_notes.ok("search_files", query="parking")
