"""Searches the web through the operator's SearXNG if there is one, and otherwise through ddgs."""

import json

import httpx

from handyman.errors import ToolError
from handyman.features.web.download import Downloader
from handyman.features.web.hits import Hit, unanswered
from handyman.runtime.http.address_guard import Guard
from handyman.runtime.workers.pool import Workers
from handyman.services import Services
from handyman.text.wording import shorten

_ENGINE_SECONDS = 5
_SECONDS = 45


async def search(services: Services, query: str, most: int) -> list[Hit]:
    """Return at most `most` distinct hits. An empty list means that the engines answered and had nothing."""
    if services.settings.searxng_url:
        hits = await _ask_searxng(services.use(Downloader), services.settings.searxng_url, query)
    else:
        hits = await services.use(Workers).run(
            "handyman.features.web.metasearch:search",
            query,
            most,
            _ENGINE_SECONDS,
            seconds=_SECONDS,
            what="The search",
        )
    distinct: dict[str, Hit] = {}
    for hit in hits:
        if hit.url:
            distinct.setdefault(hit.url, hit)
    return list(distinct.values())[:most]


async def _ask_searxng(downloader: Downloader, base: str, query: str) -> list[Hit]:
    url = httpx.URL(base.removesuffix("/search") + "/search", params={"q": query, "format": "json"})
    try:
        # The operator chose this host, so it may be private. A host that it redirects to may not.
        download = await downloader.get(url, Guard([url.raw_host.decode()]))
    except ToolError as error:
        raise unanswered(f"SearXNG (MCP_SEARXNG_URL) gave no answer. {error}") from None
    if download.status != 200:
        advice = {
            403: ". The user must add json to search.formats in its settings.yml",
            429: ". Its limiter blocked the request",
        }
        raise unanswered(f"SearXNG answered {download.status_line}{advice.get(download.status, '')}")
    try:
        answer = json.loads(download.body)
        hits = [
            Hit(*(str(r.get(key) or "") for key in ("title", "url", "content"))) for r in answer["results"]
        ]
        silent = [f"{name} ({why})" for name, why, *_ in answer.get("unresponsive_engines") or ()]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise unanswered("MCP_SEARXNG_URL did not answer with SearXNG's JSON") from None
    if silent and not hits:
        raise unanswered(f"SearXNG got no answer from {shorten(', '.join(silent), 300)}")
    return hits
