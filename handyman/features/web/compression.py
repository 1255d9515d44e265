"""Decompresses a body without ever holding more than the limit. httpx would expand each chunk whole."""

import zlib

import brotli  # type: ignore[import-untyped]

from handyman import limits
from handyman.errors import ToolError
from handyman.text.wording import size

BODY_BYTES = 10 * limits.MIB
ACCEPTED = "gzip, deflate, br"

_GZIP = b"\x1f\x8b"
_LAYERS = 3
_GZIP_MEMBERS = 100


def check_size(byte_count: int) -> None:
    if byte_count > BODY_BYTES:
        raise ToolError(f"The page is over the limit of {size(BODY_BYTES)}. run_command can download it.")


def unpack(body: bytes, content_encoding: str) -> bytes:
    try:
        for coding in content_encoding.lower().replace(",", " ").split()[::-1][:_LAYERS]:
            body = _decode(body, coding) if body else body
        # The body may be a .gz file, or the server may compress without saying so.
        return _gunzip(body)
    except (zlib.error, brotli.error):
        raise ToolError("The page's compressed data is damaged or cut short. Try again.") from None


def _decode(body: bytes, coding: str) -> bytes:
    if coding in ("gzip", "x-gzip"):
        return _gunzip(body)
    if coding == "deflate":
        try:
            return _inflate(body, zlib.MAX_WBITS)[0]
        except zlib.error:
            # Some servers leave the header out.
            return _inflate(body, -zlib.MAX_WBITS)[0]
    if coding == "br":
        stream = brotli.Decompressor()
        body = stream.process(body, output_buffer_limit=BODY_BYTES + 1)
        check_size(len(body))
        if not stream.is_finished():
            raise brotli.error
    elif coding in ("zstd", "compress"):
        raise ToolError(f"The page is compressed with {coding}, which was not asked for.")
    # Anything else, such as "identity" or a charset in the wrong header, changes nothing.
    return body


def _gunzip(body: bytes) -> bytes:
    if not body.startswith(_GZIP):
        return body
    whole = bytearray()
    for _ in range(_GZIP_MEMBERS):
        member, body = _inflate(body, 16 + zlib.MAX_WBITS)
        check_size(len(whole) + len(member))
        whole += member
        if not body.startswith(_GZIP):
            return bytes(whole)
    raise zlib.error


def _inflate(body: bytes, window: int) -> tuple[bytes, bytes]:
    """Return the first stream's content, and the bytes that follow that stream."""
    stream = zlib.decompressobj(window)
    content = stream.decompress(body, BODY_BYTES + 1)
    check_size(len(content))
    if not stream.eof:
        raise zlib.error
    return content, stream.unused_data
