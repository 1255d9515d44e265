"""Parses URLs as models write them, and resolves the references in pages."""

import re
from html import unescape

import httpx

from handyman.advice import advice
from handyman.errors import ToolError
from handyman.runtime.http.address_guard import means_this_machine
from handyman.text.wording import shorten
from handyman.workspace.reading import DOCUMENT_SUFFIXES

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_MARKDOWN_LINK = re.compile(r"\[[^\]]*\]\((\S+)\)")
_STUB_BYTES = 4096
_INACTIVE = re.compile(r"<noscript.*?</noscript>|<!--.*?-->", re.IGNORECASE | re.DOTALL)
_REFRESH_TAG = re.compile(r"<meta\s[^<>]*?http-equiv=[\"']?refresh[^<>]*>", re.IGNORECASE)
_REFRESH_TARGET = re.compile(r"content=[\"']?[0-5] ?[;,] ?(?:url ?= ?)?[\"']?([^\"'>\s]+)", re.IGNORECASE)


def parse_url(given: str) -> httpx.URL:
    """Parse a model's URL, dropping any quotes or Markdown link around it.

    A missing scheme becomes https, or http for this machine.
    """
    text = given.strip()
    if link := _MARKDOWN_LINK.fullmatch(text):
        text = link[1]
    if text[:1] + text[-1:] in ("<>", '""', "''", "``"):
        text = text[1:-1]
    # No domain ends as a document's name does, so such a name is not looked up even if the file is missing.
    is_document = re.split("[/#?]", text)[0].lower().endswith(DOCUMENT_SUFFIXES)
    if is_document or (text.startswith((".", "/")) and not text.startswith("//")):
        raise ToolError(f"{shorten(given)} is a path, not a URL." + advice("read_file reads files."))
    if _SCHEME.match(text):
        return follow(httpx.URL(), text)
    url = follow(httpx.URL(), "https://" + text.removeprefix("//"))
    return url.copy_with(scheme="http") if means_this_machine(url.host) else url


def follow(base: httpx.URL, reference: str) -> httpx.URL:
    """Resolve `reference` against `base` and drop its fragment. Refuse all but valid web URLs."""
    try:
        url = base.join(reference).copy_with(fragment=None)
        valid = url.host and "%" not in url.host and (url.port is None or 0 < url.port < 65536)
    except (httpx.InvalidURL, ValueError) as error:
        raise ToolError(f"{shorten(reference, 200)} is not a valid URL: {shorten(str(error))}") from None
    if url.scheme not in ("http", "https"):
        raise ToolError(f"Only http and https URLs are fetched, not {shorten(reference, 200)}")
    if not valid:
        raise ToolError(
            f"{shorten(reference, 200)} is not a valid URL." + advice("To look for words, use web_search.")
        )
    return url


def shown(url: httpx.URL) -> str:
    """Return the URL as an answer may show it: shortened, and without a password."""
    return shorten(str(url.copy_with(userinfo=b"")), 200)


def refresh_target(body: bytes) -> str | None:
    """Return the target of a stub page's meta refresh, which is how static sites redirect."""
    if len(body) > _STUB_BYTES or not body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        return None
    tag = _REFRESH_TAG.search(_INACTIVE.sub("", body.decode(errors="replace")))
    target = tag and _REFRESH_TARGET.search(tag[0])
    return unescape(target[1]) if target else None


def first_url(text: str) -> str:
    """Return the first web address among the words, without the punctuation after it, or else nothing."""
    found = re.search(r"https?://\S*[\w/]", text)
    return found[0] if found else ""
