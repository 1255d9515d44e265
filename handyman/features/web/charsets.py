"""Finds the charset that a web page declares, and decodes the page with it."""

import re

import webencodings  # type: ignore[import-untyped]

from handyman.text.encoding import decode_declared

_IN_HEADER = re.compile(r"charset\s*=\s*[\"']?([\w.:-]+)", re.IGNORECASE)
# A declaration that can be read as ASCII is not in UTF-16, whatever it says.
_IN_PAGE = re.compile(
    r"<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)\s*=\s*[\"']?(?!utf-16)([\w.:-]+)", re.IGNORECASE
)
_HEAD_BYTES = 16384


def decode_page(body: bytes, content_type: str) -> str:
    in_header = _codec(_IN_HEADER.search(content_type))
    in_page = _codec(_IN_PAGE.search(body[:_HEAD_BYTES].decode("latin-1")))
    # Servers send these two by default, so the page knows better.
    page_knows_better = in_page and in_header in ("", "cp1252", "utf-8")
    return decode_declared(body, in_page if page_knows_better else in_header)


def _codec(label: re.Match[str] | None) -> str:
    """Return the codec that a browser uses for a charset label, or "" if there is none."""
    encoding = webencodings.lookup(label[1]) if label else None
    if encoding is None or encoding.name in ("replacement", "x-user-defined"):
        return ""
    # Browsers read GBK as its superset.
    return "gb18030" if encoding.name == "gbk" else str(encoding.codec_info.name)
