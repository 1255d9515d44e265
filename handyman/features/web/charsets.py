"""A page's text, whichever charset it declares or fails to."""

import re
from contextlib import suppress

import webencodings  # type: ignore[import-untyped]

from handyman.text.encoding import detect

_IN_HEADER = re.compile(r"charset\s*=\s*[\"']?([\w.:-]+)", re.IGNORECASE)
_IN_PAGE = re.compile(
    r"<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)\s*=\s*[\"']?([\w.:-]+)", re.IGNORECASE
)
_HEAD_BYTES = 16384
# Browsers read these labels as the larger sets that grew out of them.
_SUPERSETS = {"shift_jis": "cp932", "gbk": "gb18030", "euc_kr": "cp949"}


def decode_page(body: bytes, content_type: str) -> str:
    found = detect(body)
    if found.bom or found.wide:
        return body[len(found.bom) :].decode(found.codec, "replace")
    in_header = _codec(_IN_HEADER.search(content_type))
    in_page = _codec(_IN_PAGE.search(body[:_HEAD_BYTES].decode("latin-1")))
    # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    declared = [in_header, None if in_page and in_page.startswith("utf-16") else in_page]
    if in_header == "cp1252":
        # Servers send this by default, so the page knows better.
        declared.reverse()
    if found.codec == "utf-8" and not body.isascii():
        # Other text is next to never valid UTF-8 by chance.
        return body.decode("utf-8", "replace")
    for codec in filter(None, declared):
        with suppress(UnicodeError):
            return body.decode(codec)
    # A few bad bytes are likelier than a wrong label, unless that label is everyone's default.
    return body.decode(next((c for c in declared if c and c != "utf-8"), found.codec), "replace")


def _codec(label: re.Match[str] | None) -> str | None:
    encoding = webencodings.lookup(label[1]) if label else None
    if encoding is None or encoding.name in ("replacement", "x-user-defined"):
        return None
    name: str = encoding.codec_info.name
    return _SUPERSETS.get(name, name)
