"""Turning a file's bytes into text and back.

Invariant: `encoding.encode(text)` gives back the bytes that `decode` took. A byte that is not valid in
the encoding is carried as a lone surrogate; `printable` removes those before text is shown.
"""

import codecs
import re
from dataclasses import dataclass

# UTF-32 comes first, since its little-endian mark starts with that of UTF-16.
_CODEC_BY_BOM = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_BOMS = tuple(_CODEC_BY_BOM)
_WIDE_BOMS = _BOMS[1:]
_SAMPLE_BYTES = 64 * 1024
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL_BYTES = bytes([*range(1, 7), *range(14, 26)])
# Only encodings that leave ASCII, and so line breaks, alone.
_LEGACY = ["cp1251", "cp932", "gb18030", "big5", "cp949", "euc_jp", "koi8_r", "cp866"]
_LEGACY += ["cp1252", "cp1250", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"]


@dataclass(frozen=True)
class Encoding:
    codec: str = "utf-8"
    bom: bytes = b""

    @property
    def wide(self) -> bool:
        return self.codec.startswith(("utf-16", "utf-32"))

    @property
    def errors(self) -> str:
        return "surrogatepass" if self.wide else "surrogateescape"

    def encode(self, text: str) -> bytes:
        return self.bom + text.encode(self.codec, self.errors)

    def __str__(self) -> str:
        return self.codec.upper() + (" with a BOM" if self.bom else "")


def detect(data: bytes) -> Encoding:
    """The encoding of `data`, which may be just the start of a file."""
    if data.startswith(_BOMS):
        bom = next(filter(data.startswith, _BOMS))
        return Encoding(_CODEC_BY_BOM[bom], bom)
    return Encoding(_unmarked_utf16(data[:1024]) or detect_narrow(data))


def detect_narrow(data: bytes) -> str:
    """The codec of bytes in which ASCII is ASCII."""
    try:
        codecs.utf_8_decode(data, "strict", False)
    except UnicodeDecodeError as error:
        start = data.rfind(b"\n", max(0, error.start - 4096), error.start) + 1 or error.start
        return "utf-8" if _mostly_utf8(data[:_SAMPLE_BYTES]) else _legacy(data[start : start + _SAMPLE_BYTES])
    # A last byte or two that start a character: a file cut short, or one accent at the very end.
    return "cp1252" if data[:-1].isascii() and not data.isascii() else "utf-8"


def is_binary(start: bytes) -> bool:
    """Whether a file that starts like this is not text."""
    sample = start[:8192]
    if sample.startswith(_WIDE_BOMS) or _unmarked_utf16(sample[:1024]):
        return False
    controls = len(sample) - len(sample.translate(None, _CONTROL_BYTES))
    return b"\0" in sample or controls > 2 + len(sample) // 50


def decode(data: bytes) -> tuple[str, Encoding]:
    encoding = detect(data)
    try:
        text = data[len(encoding.bom) :].decode(encoding.codec, encoding.errors)
        if encoding.codec == "utf-8" or encoding.encode(text) == data:
            return text, encoding
    except UnicodeError:
        pass
    # This reading is faithful for any bytes at all.
    return data.decode("utf-8", "surrogateescape"), Encoding()


def has_surrogate(text: str) -> bool:
    return not text.isascii() and _SURROGATE.search(text) is not None


def printable(text: str) -> str:
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _unmarked_utf16(sample: bytes) -> str | None:
    """UTF-16 without a BOM shows as Latin letters with a zero byte beside each."""
    if b"\0" not in sample:
        return None
    for codec, low, high in (("utf-16-le", 0, 1), ("utf-16-be", 1, 0)):
        letters, zeros = sample[low::2], sample[high::2].count(0)
        plain = sum(32 <= byte < 127 or byte in b"\t\r\n" for byte in letters)
        if len(sample) >= 4 and min(zeros, plain) >= 0.7 * len(letters) and b"\0\0\0" not in sample:
            return codec
    return None


def _mostly_utf8(sample: bytes) -> bool:
    text = sample.decode("utf-8", "replace")
    damaged = text.count("\ufffd")
    intact = len(text) - len(text.encode("ascii", "ignore")) - damaged
    return intact > 0 and intact >= 2 * damaged


def _legacy(sample: bytes) -> str:
    # Western text has a few accents among plain letters; on so little, a statistical guess is often wrong.
    runs = re.findall(rb"[\x80-\xff]+", sample)
    if 2 * sum(len(run) for run in runs if len(run) > 2) <= sum(map(len, runs)):
        return "cp1252"
    from charset_normalizer import from_bytes

    lines = [line for line in sample.split(b"\n") if not line.isascii()]
    whole_lines = lines[:-1] if len(sample) == _SAMPLE_BYTES and len(lines) > 1 else lines
    guess = from_bytes(b"\n".join(whole_lines), cp_isolation=_LEGACY, preemptive_behaviour=False).best()
    return guess.encoding if guess else "cp1252"
