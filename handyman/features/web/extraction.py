"""Turns a response's body into text. It runs in a worker."""

import io
import json
from dataclasses import dataclass

import regex

from handyman.errors import ToolError
from handyman.features.web.charsets import decode_page
from handyman.text.encoding import is_binary, printable
from handyman.text.lines import to_lf
from handyman.text.wording import shorten, size

_HTML_START = regex.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*+<(?:!doctype\s+html|html|head|body)\b", regex.I | regex.S
)
_TAG = regex.compile(
    r"<(?:!doctype|html|body|title|div|p|h[1-6]|a|br|pre|ul|table|span|script|b)[\s/>]|</\w+>", regex.I
)
_FEED_START = regex.compile(r"\s*(?:<\?[^>]*>\s*)*<(?:rss|feed|urlset|sitemapindex)\b")
_JSON_START = regex.compile(r'\s*(?:\[\s*)*(?:\{\s*"|")')
# This matches a string, or the blanks between tokens. Parsing would round numbers and drop repeated keys.
_JSON_PART = regex.compile(r'("(?:[^"\\]++|\\.)*+")|\s+')
_SAMPLE_CHARS = 16384


@dataclass(frozen=True)
class Page:
    title: str
    text: str


def extract(body: bytes, content_type: str, url: str) -> Page:
    """Return the body's title and text. The content decides its format, since servers mislabel it."""
    kind = content_type.partition(";")[0].strip().lower()
    if body.lstrip().startswith(b"%PDF-") or (b"%PDF-" in body[:1024] and kind == "application/pdf"):
        title, text = _read_pdf(body)
    else:
        title, text = _read_text(body, content_type, kind, url)
    return Page(printable(shorten(" ".join(title.split()), 150)), printable(text))


def _read_text(body: bytes, content_type: str, kind: str, url: str) -> tuple[str, str]:
    text = to_lf(decode_page(body, content_type))
    sample = text[:_SAMPLE_CHARS]
    if not _HTML_START.match(sample) and is_binary(sample.encode(errors="replace")):
        raise ToolError(
            f"This is a binary file ({shorten(kind) or 'of no stated type'}, {size(len(body))}), "
            "which has no text to read. run_command can download it."
        )
    if ("json" in kind or _JSON_START.match(sample)) and (compact := _compact_json(text)):
        return "", compact
    labelled = ("html" in kind or not kind) and not _FEED_START.match(sample)
    if _HTML_START.match(sample) or (labelled and _TAG.search(sample)):
        from handyman.features.web.article import read_html

        return read_html(text, url)
    return "", text.strip("\n")


def _compact_json(text: str) -> str | None:
    """Return JSON without its blanks and Unicode escapes, or None if `text` is not JSON."""

    def keep(part: regex.Match[str]) -> str:
        string = part[1] or ""
        return json.dumps(json.loads(string), ensure_ascii=False) if "\\u" in string else string

    try:
        json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return None
    return _JSON_PART.sub(keep, text)


def _read_pdf(body: bytes) -> tuple[str, str]:
    import pypdf

    try:
        reader = pypdf.PdfReader(io.BytesIO(body))
        pages = [page.extract_text().strip() for page in reader.pages]
        title = str((reader.metadata and reader.metadata.title) or "")
    except pypdf.errors.FileNotDecryptedError:
        raise ToolError("This PDF is locked with a password.") from None
    # On a damaged file pypdf raises errors of many built-in kinds.
    except Exception as error:
        raise ToolError(f"This PDF is damaged or cannot be read: {shorten(str(error), 120)}") from None
    if not any(pages):
        raise ToolError("This PDF has no text in it. It is probably a scan.")
    return title, "\n\n".join(f"[Page {number}]\n{text}" for number, text in enumerate(pages, 1) if text)
