"""The one place that turns bytes into text, and text back into the same bytes.

A byte order mark (BOM) settles the encoding, and after it the encoding that the caller names. Otherwise
valid UTF-8 is UTF-8, and chardet guesses the rest.

Invariant: `encoding.encode(text)` gives back the bytes that `decode` took, even after a wrong guess. A byte
that is not valid in the encoding is carried as a lone surrogate; `printable` replaces those for display.
"""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

from handyman.errors import ToolError
from handyman.text.wording import shorten

PIECE_BYTES = 8192
"""The size of the pieces in which content is sampled. The first piece tells whether it is binary."""

_SAMPLE_BYTES = 64 * 1024
# UTF-32 comes first, since its little-endian BOM starts with that of UTF-16.
_CODEC_BY_BOM = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# The codecs on the left would add a BOM to content that has none.
_WITHOUT_BOM = {"utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le"}
# Python counts these as text encodings, but no file is stored in them.
_NOT_FOR_FILES = {"idna", "punycode", "raw-unicode-escape", "unicode-escape"}
_WIDE = ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
# Each candidate costs some accuracy on short texts. CP866 is left out because it wins on a lone © or €.
_LEGACY = ["iso8859-1", "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"]
_LEGACY += ["koi8-r", "cp932", "euc-jp", "gb18030", "big5", "cp949"]
_DECLARATION = re.compile(rb"(?m)^.*(?:coding[:=]|charset=).*\n?")
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL_BYTES = bytes([*range(1, 7), *range(14, 26)])


@dataclass(frozen=True)
class Encoding:
    codec: str = "utf-8"
    bom: bytes = b""

    @property
    def wide(self) -> bool:
        """True for UTF-16 and UTF-32, in which an ASCII character takes several bytes."""
        return self.codec.startswith(("utf-16", "utf-32"))

    @property
    def is_uncertain(self) -> bool:
        """True unless a BOM or valid UTF-8 vouches for the encoding."""
        return self.codec != "utf-8" and not self.bom

    @property
    def errors(self) -> str:
        return "surrogatepass" if self.wide else "surrogateescape"

    def encode(self, text: str) -> bytes:
        return self.bom + text.encode(self.codec, self.errors)

    def __str__(self) -> str:
        return self.codec.upper() + (" with a BOM" if self.bom else "")


def decode(data: bytes, encoding: str = "") -> tuple[str, Encoding]:
    """Return the text, and the encoding that turns it back into `data`. `encoding` overrides the guess."""
    found = detect(data, encoding)
    with suppress(UnicodeError):
        text = data[len(found.bom) :].decode(found.codec, found.errors)
        if found.codec == "utf-8" or found.encode(text) == data:
            return text, found
    # CP932 has two spellings for some characters, and UTF-16 may be cut short. ASCII keeps any bytes.
    return data.decode("ascii", "surrogateescape"), Encoding("ascii")


def decode_declared(data: bytes, declared: str) -> str:
    """Return the text of a document that may declare its encoding, with U+FFFD for each invalid byte."""
    # Declarations go stale, and other text is almost never valid UTF-8 by chance.
    stale = not data.isascii() and is_utf8(data)
    found = detect(data, "" if stale else declared)
    return data[len(found.bom) :].decode(found.codec, "replace")


def detect(data: bytes, encoding: str = "") -> Encoding:
    """Return the encoding of `data`, which may be only the start of a file."""
    return detect_pieces((data[at : at + PIECE_BYTES] for at in range(0, len(data), PIECE_BYTES)), encoding)


def detect_pieces(pieces: Iterator[bytes], encoding: str = "") -> Encoding:
    """Return the encoding of content that comes in pieces of PIECE_BYTES, in constant memory."""
    named = codec_named(encoding) if encoding else ""
    head = next(pieces, b"")
    if bom := next(filter(head.startswith, _CODEC_BY_BOM), b""):
        return Encoding(_CODEC_BY_BOM[bom], bom)
    if named:
        return Encoding(_WITHOUT_BOM.get(named, named))
    # ASCII in UTF-16 is valid UTF-8 too. With fewer NULs than that has, chardet takes small PNGs for UTF-16.
    if head.count(0) > len(head) / 3:
        return _guess(head, _WIDE, "utf-8")
    sample = _lines_beyond_ascii(chain([head], pieces))
    # chardet would call valid UTF-8 binary for one control character, or for starting with "BM".
    if is_utf8(sample, whole=len(sample) < _SAMPLE_BYTES):
        return Encoding()
    return _guess(b"".join(_DECLARATION.findall(head)) + sample, _LEGACY, "cp1252")


def codec_named(name: str) -> str:
    """Return Python's name for an encoding, or raise ToolError if text files cannot be in it."""
    with suppress(LookupError, ValueError):
        codec = codecs.lookup(name).name
        # Codecs such as base64 and rot13 refuse to encode a string.
        if codec not in _NOT_FOR_FILES and "a".encode(codec):
            return codec
    raise ToolError(
        f"'{shorten(name, 40)}' is not a text encoding. Give one such as utf-8, cp1252 or shift_jis, "
        "or leave encoding out."
    )


def is_utf8(data: bytes, *, whole: bool = True) -> bool:
    """True if `data` is valid UTF-8. Unless it is `whole`, it may end in the middle of a character."""
    try:
        codecs.utf_8_decode(data, "strict", whole)
    except UnicodeDecodeError:
        return False
    return True


def is_binary(start: bytes, encoding: str = "") -> bool:
    """True if a file that starts with these bytes is not text."""
    head = start[:PIECE_BYTES]
    controls = len(head) - len(head.translate(None, _CONTROL_BYTES))
    return (b"\0" in head or controls > 2 + len(head) // 50) and not detect(head, encoding).wide


def has_surrogate(text: str) -> bool:
    return not text.isascii() and _SURROGATE.search(text) is not None


def printable(text: str) -> str:
    """Replace each lone surrogate with U+FFFD, so that the text can be encoded as UTF-8."""
    return _SURROGATE.sub("\ufffd", text) if has_surrogate(text) else text


def _lines_beyond_ascii(pieces: Iterator[bytes]) -> bytes:
    """Return a sample for chardet. It scores only 16 KiB, and lines of ASCII would drown out the others."""
    sample = b""
    for piece in pieces:
        if not piece.isascii():
            sample += b"".join(line for line in piece.splitlines(keepends=True) if not line.isascii())
        if len(sample) >= _SAMPLE_BYTES:
            break
    return sample


def _guess(sample: bytes, candidates: list[str], default: str) -> Encoding:
    # Settings files are decoded at start-up, which should not wait for this import.
    import chardet

    guess = chardet.detect(
        sample,
        include_encodings=["utf-8", *candidates],
        no_match_encoding=default,
        prefer_superset=True,
        compat_names=False,
    )
    return Encoding(guess["encoding"] or default)
