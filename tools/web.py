"""Tools that search the web and read its pages."""

from contextlib import suppress

from handyman.advice import is_offered
from handyman.errors import ToolError
from handyman.features.orders import after_search, lead_on, without_looking
from handyman.features.second_places import in_files, in_notes
from handyman.features.web.engines import Hit, search
from handyman.features.web.pages import Pages
from handyman.features.web.urls import first_url, shown
from handyman.runtime.threads import in_thread
from handyman.services import Context
from handyman.text.paging import FOOTER_CHARS, footer, page_rows, part_end
from handyman.text.wording import count, shorten
from handyman.workspace.hearing import ask
from handyman.workspace.window import passages_advice

_QUERY_CHARS = 1000


async def web_search(ctx: Context, query: str, max_results: int = 5) -> str:
    query = _line(query)
    if not 0 < len(query) <= _QUERY_CHARS:
        raise ToolError(f"query must be some words to look for, at most {_QUERY_CHARS} characters.")
    # A small model sends a question about a page here, with the page's address in it.
    if ctx.strict and is_offered("fetch_content") and (url := first_url(query)):
        with suppress(ToolError):
            return await fetch_content(ctx, url, query=query.replace(url, ""))
    hits, trouble = await search(ctx.services, query, max_results)
    own = await in_thread(lambda: in_notes(ctx, query) + in_files(ctx, query))
    if not hits:
        way_on = await in_thread(_way_on, ctx, query, "\n".join(own))
        return f"No results. The search engines answered, but had nothing. {way_on}".rstrip()
    entries = [_entry(number, hit) for number, hit in enumerate(hits, 1)]
    # A full list needs no warning, since some engine is nearly always blocked.
    warning = [f"[There may be more: {trouble}.]"] if trouble and len(hits) < max_results else []
    kept = page_rows(entries, ctx.max_chars - len("\n".join(warning + own)))
    if left := len(entries) - len(kept):
        kept.append(f"[{count(left, 'more result')} did not fit. Narrow the query.]")
    return "\n".join(kept + warning + own).rstrip()


async def fetch_content(
    ctx: Context, url: str, start: int = 0, max_chars: int = 6000, query: str = ""
) -> str:
    pages = ctx.use(Pages)
    wanted, query = pages.address(url), query.strip()
    # Whoever asks for a page's beginning again wants to see whether it has changed.
    fetched = await pages.get(wanted, fresh=not (start or query))
    page, total = fetched.page, len(fetched.page.text)
    head = [f"Title: {page.title}"] if page.title else []
    if fetched.url != wanted:
        head.append(f"URL: {shown(fetched.url)}")
    parts = ["\n".join(head)] if head else []
    room = max(1, min(max_chars, ctx.max_chars - FOOTER_CHARS - sum(map(len, parts))))
    if not total:
        parts.append("[The page has no text. It is empty, or needs JavaScript, which is not run.]")
    elif start >= total:
        raise ToolError(f"start {start} is past the end: the page has {count(total, 'character')}.")
    elif query and total - start > room:
        found = await pages.passages(page, query, start, room)
        verdict = "The best passages" if found else "Nothing matches the query"
        scope = f"after start={start}" if start else f"in {total} characters"
        parts += [*found, f"[{verdict} {scope}.{passages_advice(ctx, 'start', found)}]"]
    else:
        end = part_end(page.text, start, room)
        parts.append(page.text[start:end])
        if start or end < total:
            resume = f"start={end}, or give a query" if end < total else ""
            parts.append(footer("Characters", start, end, total, resume))
    return "\n\n".join(parts)


def _way_on(ctx: Context, query: str, own: str) -> str:
    if own:
        lead_on(ctx, after_search(ctx, query, own))
        return own
    if not ctx.strict:
        return "Answer from what you know, or try other words."
    # Offered another search, a small model makes one, and then gives up.
    plain = "Tell the user the answer from what you know, in one sentence."
    # The request may have the address of the page.
    lead_on(ctx, asking := ask(ctx, lambda request: without_looking(ctx, request) or plain))
    return "" if asking else plain


def _entry(number: int, hit: Hit) -> str:
    lines = f"{number}. {shorten(_line(hit.title), 150)}", _line(hit.url), shorten(_line(hit.snippet), 300)
    return "".join(f"{line}\n" for line in lines if line)


def _line(text: str) -> str:
    return " ".join(text.split())
